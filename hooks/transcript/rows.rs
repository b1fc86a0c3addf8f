//! Streams a transcript forwards, and says what a row holds.

use crate::host::file;
use crate::wire::input::lenient;
use crate::wire::prompt::{Prompt, element};
use anyhow::{Context, Result};
use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::io::Read;
use std::path::{Path, PathBuf};

const BUFFER: usize = 256 << 10;
/// A longer row is a tool's output or an image, and is skipped.
const MOST_ROW: usize = 8 << 20;

pub fn each_line(path: &Path, mut visit: impl FnMut(&[u8])) -> Result<()> {
    let (mut file, _) =
        file::open(path)?.with_context(|| format!("there is no transcript at {}", path.display()))?;
    let mut buffer = vec![0; BUFFER];
    let (mut filled, mut skipping) = (0, false);
    loop {
        let read =
            file.read(&mut buffer[filled..]).with_context(|| format!("cannot read {}", path.display()))?;
        if read == 0 {
            if !skipping && filled > 0 {
                visit(&buffer[..filled]);
            }
            return Ok(());
        }
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &buffer[filled..filled + read]).map(|at| filled + at) {
            if !std::mem::take(&mut skipping) {
                visit(&buffer[start..end]);
            }
            start = end + 1;
        }
        buffer.copy_within(start..filled + read, 0);
        filled = filled + read - start;
        match filled {
            MOST_ROW => (filled, skipping) = (0, true),
            _ if filled == buffer.len() => buffer.resize(filled * 2, 0),
            _ => {}
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Row<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(deserialize_with = "lenient")]
    pub timestamp: Option<DateTime<Utc>>,
    pub cwd: Option<PathBuf>,
    is_meta: bool,
    is_compact_summary: bool,
    #[serde(deserialize_with = "lenient")]
    origin: Option<Origin>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(deserialize_with = "lenient")]
    attachment: Option<Attachment>,
    #[serde(borrow)]
    pub tool_use_result: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Origin {
    kind: String,
    name: String,
    body: String,
}

/// What arrives in the middle of a turn is an attachment, not a user row.
#[derive(Deserialize)]
struct Attachment {
    prompt: String,
    origin: Option<Origin>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Block {
    pub text: Option<String>,
    pub id: Option<String>,
    pub name: Option<String>,
    pub input: Value,
    pub tool_use_id: Option<String>,
    pub is_error: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Speaker {
    User,
    Assistant,
    Peer(String),
    /// The client's summary at a compaction.
    Summary,
    /// A notice that background tasks ended.
    Task,
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        serde_json::from_str(line).ok()
    }

    pub fn blocks(&self) -> Vec<Block> {
        let Some(content) = self.message.as_ref().and_then(|message| message.content).map(RawValue::get)
        else {
            return Vec::new();
        };
        if content.starts_with('"') {
            return vec![Block { text: serde_json::from_str(content).ok(), ..Block::default() }];
        }
        serde_json::from_str(content).unwrap_or_default()
    }

    /// Who said what. Tool calls, their results and the client's own insertions are not speech.
    pub fn speech(&self, blocks: &[Block]) -> Option<(Speaker, String)> {
        let (origin, text) = match &self.attachment {
            Some(attachment) => (attachment.origin.as_ref(), attachment.prompt.clone()),
            None => (
                self.origin.as_ref(),
                blocks.iter().filter_map(|block| block.text.as_deref()).collect::<Vec<_>>().join("\n"),
            ),
        };
        let spoken = match (self.kind, origin) {
            ("assistant", _) => (Speaker::Assistant, text),
            ("user", _) if self.is_compact_summary => (Speaker::Summary, text),
            ("user" | "attachment", Some(peer)) if peer.kind == "peer" => {
                (Speaker::Peer(peer.name.clone()), peer.body.clone())
            }
            ("user" | "attachment", _) => match Prompt::of(&text) {
                Prompt::TasksEnded(_) => (Speaker::Task, text),
                Prompt::Typed if !self.is_meta && origin.is_none_or(|origin| origin.kind == "human") => {
                    (Speaker::User, typed(&text)?)
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(spoken).filter(|(_, text)| !text.trim().is_empty())
    }
}

/// A prompt as the user typed it, before the client wrapped it.
fn typed(text: &str) -> Option<String> {
    if let Some(command) = element(text, "command-name").filter(|_| text.starts_with("<command-")) {
        return Some(
            format!("{command} {}", element(text, "command-args").unwrap_or_default()).trim().to_owned(),
        );
    }
    let inserted = ["<local-command-", "<system-reminder>", "<bash-stdout>", "[Request interrupted"];
    (!inserted.iter().any(|start| text.starts_with(start))).then(|| text.to_owned())
}
