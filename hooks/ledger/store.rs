//! Reads and appends to a ledger file.
//!
//! A decision is first made without the lock. Nearly always it adds nothing, and that is the end.
//! Otherwise the lock is taken, and the decision is made again if the file grew meanwhile.

use super::event::{Event, Line};
use super::state::{Journal, State};
use crate::host::file::{self, MIB};
use crate::host::lock;
use crate::host::paths::Paths;
use crate::rules::ids::SessionId;
use crate::rules::succession::Step;
use anyhow::{Context, Result, bail, ensure};
use chrono::{SubsecRound, Utc};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

const MOST_BYTES: u64 = 256 * MIB;
const WAIT: Duration = Duration::from_millis(1500);
/// Once events are waiting, the lock is known to be stuck, and no hook should pay in full again.
const WAIT_WHEN_STUCK: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub struct Ledger {
    pub session: SessionId,
    pub path: PathBuf,
}

#[derive(Debug)]
pub enum Stored<T> {
    Done(T),
    /// The lock was not had. The facts wait beside the ledger, and the decisions were dropped.
    Waiting {
        answer: T,
        dropped: bool,
    },
}

struct Loaded {
    state: State,
    length: u64,
    /// The batches that wait for the lock, each with the lines that the ledger lacks.
    waiting: Vec<(PathBuf, Vec<Line>)>,
}

impl Ledger {
    pub fn of(paths: &Paths, session: &SessionId) -> Self {
        Self { session: session.clone(), path: paths.sessions().join(format!("{session}.jsonl")) }
    }

    /// Every ledger, the most recently written first.
    pub fn all(paths: &Paths) -> Result<Vec<Self>> {
        let mut files = file::list_of(&paths.sessions(), "jsonl")?;
        files.sort_by_cached_key(|path| file::age(path));
        Ok(files
            .into_iter()
            .filter_map(|path| Some(Self { session: file::stem(&path).parse().ok()?, path }))
            .collect())
    }

    pub fn waiting_folder(&self) -> PathBuf {
        self.path.with_extension("waiting")
    }

    pub fn read(&self) -> Result<State> {
        Ok(self.load(|_| ())?.state)
    }

    /// Shows `visit` each line, and the state after it.
    pub fn replay(&self, mut visit: impl FnMut(&Line, &State)) -> Result<()> {
        let mut state = State::default();
        self.load(|line| {
            state.apply(line.clone());
            visit(line, &state);
        })?;
        Ok(())
    }

    /// The project in which the session was first seen, without reading the rest.
    pub fn first_project(&self) -> Option<PathBuf> {
        let lines =
            BufReader::new(file::open(&self.path).ok()??.0.take(MIB)).split(b'\n').map_while(Result::ok);
        lines
            .filter_map(|bytes| Line::parse(&bytes))
            .find_map(|line| if let Event::Client(client) = line.event { client.project } else { None })
    }

    pub fn unreadable_lines(&self) -> Result<usize> {
        let bytes = file::read(&self.path, MOST_BYTES)?.unwrap_or_default();
        Ok(bytes
            .split(|&byte| byte == b'\n')
            .filter(|line| !line.is_empty() && Line::parse(line).is_none())
            .count())
    }

    /// Reads, decides and appends as one step. `decide` may run twice, so it must only read.
    pub fn try_update<T>(&self, decide: impl Fn(&mut Journal) -> Result<T>) -> Result<Stored<T>> {
        let attempt = || -> Result<_> {
            let Loaded { state, length, waiting } = self.load(|_| ())?;
            let mut journal = Journal::new(state, Utc::now().trunc_subsecs(3));
            Ok((decide(&mut journal)?, journal, length, waiting))
        };
        let (mut answer, mut journal, length, mut waiting) = attempt()?;
        if journal.added().is_empty() && waiting.is_empty() {
            return Ok(Stored::Done(answer));
        }
        let Some(locked) = self.lock(if waiting.is_empty() { WAIT } else { WAIT_WHEN_STUCK })? else {
            let facts: Vec<&Line> = journal.added().iter().filter(|line| line.event.is_fact()).collect();
            self.set_aside(&facts)?;
            return Ok(Stored::Waiting { answer, dropped: facts.len() < journal.added().len() });
        };
        if locked.metadata()?.len() != length || !waiting.is_empty() {
            (answer, journal, _, waiting) = attempt()?;
        }
        let mut lines = Vec::new();
        for (batch, unmerged) in waiting.iter().filter(|(_, unmerged)| !unmerged.is_empty()) {
            lines.extend(
                unmerged.iter().cloned().chain([Line::new(journal.now(), Event::Merged(file::stem(batch)))]),
            );
        }
        lines.extend_from_slice(journal.added());
        append(&locked, &lines).with_context(|| format!("cannot append to {}", self.path.display()))?;
        if !waiting.is_empty() {
            waiting.iter().try_for_each(|(batch, _)| file::remove(batch))?;
            let _ = std::fs::remove_dir(self.waiting_folder());
        }
        Ok(Stored::Done(answer))
    }

    /// As [`Self::try_update`], for a caller that cannot do without its decisions.
    pub fn update<T>(&self, decide: impl Fn(&mut Journal) -> Result<T>) -> Result<T> {
        match self.try_update(decide)? {
            Stored::Done(answer) | Stored::Waiting { answer, dropped: false } => Ok(answer),
            Stored::Waiting { .. } => bail!("{}; try again, or run `handoff doctor`", self.stuck()),
        }
    }

    pub fn push(&self, event: &Event) -> Result<()> {
        self.update(|journal| {
            journal.push(event.clone());
            Ok(())
        })
    }

    /// Takes a step of the handoff. A refusal is the error, as a `Refusal`.
    pub fn step(&self, step: &Step) -> Result<()> {
        self.update(|journal| Ok(journal.step(step.clone())?))
    }

    /// Takes a step that competes with others, such as a revocation with an acknowledgement. To lose
    /// is no error.
    pub fn step_if_allowed(&self, step: &Step) -> Result<()> {
        self.update(|journal| {
            let _ = journal.step(step.clone());
            Ok(())
        })
    }

    pub fn stuck(&self) -> String {
        format!("another process holds the lock on {}", self.path.display())
    }

    /// The ledger's file, created if need be and locked; `None` if the wait ran out.
    pub fn lock(&self, wait: Duration) -> Result<Option<File>> {
        let open = || file::options().read(true).append(true).create(true).open(&self.path);
        loop {
            let opened = match open() {
                Err(error) if file::is_missing(&error) => {
                    file::private_dir(self.path.parent().unwrap_or(&self.path)).map(|()| open())?
                }
                other => other,
            };
            let file = opened.with_context(|| format!("cannot write {}", self.path.display()))?;
            if !lock::acquire(&file, wait)? {
                return Ok(None);
            }
            // Otherwise it was pruned while we waited.
            if file.metadata()?.nlink() > 0 {
                return Ok(Some(file));
            }
        }
    }

    fn load(&self, mut visit: impl FnMut(&Line)) -> Result<Loaded> {
        let mut state = State::default();
        // Listed first: a batch that is merged meanwhile is then found in the ledger.
        let batches = file::list_of(&self.waiting_folder(), "jsonl").unwrap_or_default();
        let length = each_line(&self.path, |line| {
            visit(&line);
            state.apply(line);
        })?;
        let mut waiting = Vec::new();
        for batch in batches {
            let mut lines = Vec::new();
            if !state.merged.contains(&file::stem(&batch)) {
                each_line(&batch, |line| lines.push(line))?;
            }
            for line in &lines {
                visit(line);
                state.apply(line.clone());
            }
            waiting.push((batch, lines));
        }
        Ok(Loaded { state, length, waiting })
    }

    /// One file for each batch, so that writers need no lock between them.
    fn set_aside(&self, lines: &[&Line]) -> Result<()> {
        if lines.is_empty() {
            return Ok(());
        }
        let name = format!("{}-{}.jsonl", Utc::now().timestamp_micros(), std::process::id());
        let write =
            || file::replace_transient(&self.waiting_folder().join(&name), &encode(lines.iter().copied())?);
        // The folder goes whenever a merge empties it, which can be just now.
        write().or_else(|_| write())
    }
}

/// Gives the number of bytes read.
fn each_line(path: &Path, mut visit: impl FnMut(Line)) -> Result<u64> {
    let Some((file, length)) = file::open(path)? else { return Ok(0) };
    ensure!(
        length <= MOST_BYTES,
        "{} is over the limit of {} MiB; move it away to start the counts afresh",
        path.display(),
        MOST_BYTES / MIB
    );
    let mut reader = BufReader::new(file.take(length));
    let mut bytes = Vec::new();
    while reader.read_until(b'\n', &mut bytes)? > 0 {
        if let Some(line) = Line::parse(&bytes) {
            visit(line);
        }
        bytes.clear();
    }
    Ok(length)
}

fn encode<'a>(lines: impl Iterator<Item = &'a Line>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for line in lines {
        serde_json::to_writer(&mut bytes, line)?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}

fn append(mut file: &File, lines: &[Line]) -> Result<()> {
    let mut bytes = encode(lines.iter())?;
    let mut last = [b'\n'];
    if let Some(end) = file.metadata()?.len().checked_sub(1) {
        file.read_exact_at(&mut last, end)?;
    }
    // A writer was killed in mid-line: end that line, so that it takes no other with it.
    if last != [b'\n'] {
        bytes.insert(0, b'\n');
    }
    file.write_all(&bytes)?;
    if lines.iter().any(|line| line.event.is_precious()) {
        file.sync_data()?;
    }
    Ok(())
}
