//! What a transcript holds, in a form that is the same for every agent, and a reader for its lines.

use crate::os::file;
use crate::say::system as say;
use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A client writes a row about 100 ms after the event, so after this long it is on disk.
pub const FLUSH_LAG: Duration = Duration::from_millis(250);
const BUFFER: usize = 256 << 10;
/// A longer row is a tool's output or an image, and is skipped.
const MOST_ROW: usize = 8 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Record {
    Said {
        speaker: Speaker,
        text: String,
        at: Option<DateTime<Utc>>,
    },
    /// The session's folder, at its start and whenever it changes.
    Folder(PathBuf),
    FileChanged(String),
    /// A background task or a scheduled job began.
    JobStarted {
        id: String,
        what: String,
        at: Option<DateTime<Utc>>,
    },
    JobEnded(String),
    /// The model's tasks as they stand. It comes once, at the end.
    Tasks(Vec<Task>),
    /// The condition that the client now works towards, if there is one.
    Goal(Option<String>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Task {
    pub subject: String,
    pub description: String,
    pub is_finished: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Speaker {
    User,
    Assistant,
    Peer(String),
    /// The client's summary at a compaction.
    Summary,
}

/// One report of a response's token use. A response may be reported several times, as it grows.
pub struct Response<'a> {
    /// It is the same in each report of one response.
    pub id: &'a [u8],
    /// `None` for the session's main thread.
    pub subagent: Option<&'a str>,
    pub model: &'a str,
    pub timestamp: Option<&'a str>,
    /// Input, cache read, cache write and output.
    pub tokens: [u64; 4],
}

/// Visits each line, in bounded memory whatever the file's size.
pub(super) fn each_line(path: &Path, mut visit: impl FnMut(&[u8])) -> Result<()> {
    let (mut file, _) = file::open(path)?.with_context(|| say::no_transcript_at(path))?;
    let mut buffer = vec![0; BUFFER];
    let (mut filled, mut skipping) = (0, false);
    loop {
        let read = file.read(&mut buffer[filled..]).with_context(|| say::cannot("read", path))?;
        if read == 0 {
            if !skipping && filled > 0 {
                visit(&buffer[..filled]);
            }
            return Ok(());
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &buffer[filled..filled + read]).map(|at| filled + at) {
            if !skipping {
                visit(&buffer[start..end]);
            }
            (start, skipping) = (end + 1, false);
        }
        // What is left is the start of a line. It moves to the front, and the buffer grows to hold it.
        buffer.copy_within(start..filled + read, 0);
        filled = filled + read - start;
        if filled == MOST_ROW {
            (filled, skipping) = (0, true);
        } else if filled == buffer.len() {
            buffer.resize(filled * 2, 0);
        }
    }
}
