//! The context size, read backwards from the end of a transcript.

use super::usage::{LEAST_READING, Usage};
use crate::os::file::{self, MIB};
use crate::session::context::Reading;

use memchr::memmem;
use serde::Deserialize;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

/// The file is read in chunks of this size. Another read costs less than touching more memory would.
const CHUNK: usize = 8 << 10;
/// With no usable row this near the end, the size is unknown.
const MOST_SCANNED: u64 = 256 * MIB;
/// A row without one of these is never parsed. They cannot match inside a string, where a quote is escaped.
const MARKS: [&[u8]; 2] = [b"\"usage\"", b"\"compact_boundary\""];
/// Chunks overlap by this much, so that a mark is whole in one of them.
const OVERLAP: usize = 32;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Row {
    #[serde(rename = "type")]
    kind: String,
    subtype: Option<String>,
    is_sidechain: bool,
    message: Option<Message>,
    compact_metadata: Option<Compacted>,
}

#[derive(Deserialize)]
struct Message {
    usage: Option<Iterated>,
}

#[derive(Deserialize)]
struct Iterated {
    #[serde(flatten)]
    usage: Usage,
    #[serde(rename = "type")]
    kind: Option<String>,
    iterations: Option<Vec<Iterated>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compacted {
    post_tokens: Option<u64>,
}

enum Finding {
    Nothing,
    /// `None` after a compaction that does not give the new size.
    Size(Option<Reading>),
}

/// Walks back over the rows until one gives a size. `None` if the transcript is missing or does not say.
pub fn read(path: &Path) -> Option<Reading> {
    let (file, length) = file::open(path).ok()??;
    let mut buffer = [0; CHUNK + OVERLAP];
    let (mut end, mut row_end, mut marked) = (length, length, false);
    let finders = MARKS.map(memmem::Finder::new);
    while end > 0 && length - end < MOST_SCANNED {
        let start = end.saturating_sub(CHUNK as u64);
        let chunk = &mut buffer[..(length.min(end + OVERLAP as u64) - start) as usize];
        file.read_exact_at(chunk, start).ok()?;
        let mut unseen = (end - start) as usize;
        loop {
            let newline = memchr::memrchr(b'\n', &chunk[..unseen]);
            let from = newline.map_or(0, |at| at + 1);
            let part = &chunk[from..chunk.len().min((row_end - start) as usize)];
            marked = marked || finders.iter().any(|mark| mark.find(part).is_some());
            if newline.is_none() && start > 0 {
                break;
            }
            if let Some(Finding::Size(reading)) = marked.then(|| examine(&file, start + from as u64, row_end))
            {
                return reading;
            }
            let Some(at) = newline else { break };
            (unseen, row_end, marked) = (at, start + at as u64, false);
        }
        end = start;
    }
    None
}

fn examine(file: &File, offset: u64, end: u64) -> Finding {
    let Some(row) = parse(file, offset, end - offset).filter(|row| !row.is_sidechain) else {
        return Finding::Nothing;
    };
    if row.kind == "system" && row.subtype.as_deref() == Some("compact_boundary") {
        let tokens = row.compact_metadata.and_then(|compacted| compacted.post_tokens);
        return Finding::Size(tokens.map(|tokens| Reading { tokens, offset, compacted: true }));
    }
    let Some(Message { usage: Some(whole) }) = row.message else { return Finding::Nothing };
    if row.kind != "assistant" {
        return Finding::Nothing;
    }
    // With server-side tool loops the outer figures are sums, and the last round is the context.
    let last_round =
        whole.iterations.iter().flatten().rfind(|round| round.kind.as_deref() == Some("message"));
    match last_round.unwrap_or(&whole).usage.total() {
        // An error's row, a gateway's, or a fork's copy of a row from before a compaction.
        tokens if tokens < LEAST_READING || whole.usage.total() == 0 => Finding::Nothing,
        tokens => Finding::Size(Some(Reading { tokens, offset, compacted: false })),
    }
}

fn parse(mut file: &File, offset: u64, length: u64) -> Option<Row> {
    if length <= MIB {
        let mut bytes = vec![0; length as usize];
        file.read_exact_at(&mut bytes, offset).ok()?;
        return serde_json::from_slice(&bytes).ok();
    }
    file.seek(SeekFrom::Start(offset)).ok()?;
    serde_json::from_reader(BufReader::new(file.take(length))).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_row_is_found_wherever_the_chunks_divide_it() {
        let row = |tokens: u64| {
            format!(r#"{{"type":"assistant","message":{{"usage":{{"input_tokens":{tokens}}}}}}}"#)
        };
        let file = tempfile::NamedTempFile::new().unwrap();
        let boundary = 2 * super::CHUNK;
        for padding in (boundary - row(90_000).len() - 20..boundary + 16).chain([2 << 20]) {
            std::fs::write(&file, format!("{}\n{}\n{}\n", row(50_000), row(90_000), "x".repeat(padding)))
                .unwrap();
            assert_eq!(super::read(file.path()).map(|reading| reading.tokens), Some(90_000), "{padding}");
        }
    }
}
