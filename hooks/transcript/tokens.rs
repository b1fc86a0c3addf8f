//! Adds up a session's token use, by thread and model.

use super::rows::each_line;
use crate::host::file;
use crate::wire::input::Usage;
use anyhow::Result;
use chrono::{DateTime, Utc};
use memchr::memmem;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

pub const MAIN: &str = "main";
/// How many responses back a later row can still raise a response's figures. Older responses are
/// remembered by hash alone, which keeps a gigabyte's worth in a few megabytes.
const GENERATION: usize = 25_000;
/// Many small sets never need twice the memory at once, as one large set does when it grows.
const SHARDS: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Totals {
    pub messages: u64,
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Totals {
    fn add(&mut self, messages: u64, fields: [u64; 4]) {
        self.messages += messages;
        for (total, more) in [&mut self.input, &mut self.cache_read, &mut self.cache_write, &mut self.output]
            .into_iter()
            .zip(fields)
        {
            *total = total.saturating_add(more);
        }
    }

    pub fn fields(&self) -> [u64; 4] {
        [self.input, self.cache_read, self.cache_write, self.output]
    }

    pub fn sum<'a>(rows: impl Iterator<Item = &'a Use>) -> Self {
        rows.fold(Self::default(), |mut sum, row| {
            sum.add(row.totals.messages, row.totals.fields());
            sum
        })
    }
}

/// What one thread used of one model.
#[derive(Debug, Serialize)]
pub struct Use {
    pub thread: String,
    pub model: String,
    #[serde(flatten)]
    pub totals: Totals,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
}

impl Period {
    fn holds(&self, timestamp: Option<&str>) -> bool {
        let at = || timestamp.and_then(|text| text.parse::<DateTime<Utc>>().ok());
        self.since.is_none_or(|since| at().is_some_and(|at| at >= since))
            && self.until.is_none_or(|until| at().is_some_and(|at| at < until))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    timestamp: Option<&'a str>,
    #[serde(default)]
    is_sidechain: bool,
    agent_id: Option<&'a str>,
    #[serde(borrow)]
    message: Message<'a>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<&'a str>,
    #[serde(borrow, default)]
    model: Cow<'a, str>,
    usage: Usage,
}

/// One response so far. It belongs where and when its first row put it.
struct Response {
    /// `None` outside the period.
    row: Option<usize>,
    fields: [u64; 4],
}

#[derive(Default)]
struct Counter {
    rows: Vec<Use>,
    hasher: RandomState,
    recent: HashMap<u64, Response>,
    older: HashMap<u64, Response>,
    oldest: HashMap<usize, HashSet<u64>>,
}

/// Reads a transcript and those of its subagents.
pub fn count(transcript: &Path, period: Period) -> Result<Vec<Use>> {
    let mut counter = Counter::default();
    counter.read(transcript, MAIN, period)?;
    let mut folders = vec![(transcript.with_extension("").join("subagents"), 0)];
    while let Some((folder, depth)) = folders.pop() {
        for agent in file::list_of(&folder, "jsonl")? {
            counter.read(&agent, &file::stem(&agent), period)?;
        }
        folders.extend(
            file::list(&folder)?
                .into_iter()
                .filter(|path| depth < 3 && path.is_dir())
                .map(|path| (path, depth + 1)),
        );
    }
    Ok(counter.rows)
}

impl Counter {
    fn read(&mut self, path: &Path, thread: &str, period: Period) -> Result<()> {
        let mark = memmem::Finder::new(b"\"usage\"");
        each_line(path, |line| {
            let row = mark.find(line).and_then(|_| serde_json::from_slice::<Row>(line).ok());
            if let Some(row) = row.filter(|row| row.kind == "assistant" && row.message.usage.total() > 0) {
                let sidechain = (row.is_sidechain && thread == MAIN)
                    .then(|| format!("agent-{}", row.agent_id.unwrap_or("unknown")));
                let key = self.hasher.hash_one(row.message.id.map_or(line, str::as_bytes));
                self.add(key, &row, sidechain.as_deref().unwrap_or(thread), period);
            }
        })
    }

    fn add(&mut self, key: u64, row: &Row, thread: &str, period: Period) {
        let fields = row.message.usage.fields();
        if let Some(known) = self.recent.get_mut(&key).or_else(|| self.older.get_mut(&key)) {
            let growth = std::array::from_fn(|at| fields[at].saturating_sub(known.fields[at]));
            known.fields = std::array::from_fn(|at| fields[at].max(known.fields[at]));
            if let Some(at) = known.row {
                self.rows[at].totals.add(0, growth);
            }
            return;
        }
        if !self.oldest.entry(key as usize % SHARDS).or_default().insert(key) {
            return;
        }
        let at = period.holds(row.timestamp).then(|| self.row(thread, &row.message.model));
        if let Some(at) = at {
            self.rows[at].totals.add(1, fields);
        }
        if self.recent.len() >= GENERATION {
            std::mem::swap(&mut self.recent, &mut self.older);
            self.recent.clear();
        }
        self.recent.insert(key, Response { row: at, fields });
    }

    fn row(&mut self, thread: &str, model: &str) -> usize {
        self.rows.iter().rposition(|row| row.thread == thread && row.model == model).unwrap_or_else(|| {
            self.rows.push(Use { thread: thread.into(), model: model.into(), totals: Totals::default() });
            self.rows.len() - 1
        })
    }
}
