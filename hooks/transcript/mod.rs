//! Reads the client's transcripts, in bounded memory whatever their size.

pub mod digest;
pub mod recall;
mod rows;
pub mod tail;
pub mod tokens;

use crate::host::file;
use crate::host::paths::Paths;
use crate::rules::ids::SessionId;
use std::path::PathBuf;
use std::time::Duration;

/// The client writes a row about 100 ms after the event, so by this time it is on disk.
pub const FLUSH_LAG: Duration = Duration::from_millis(250);

/// Looks for the transcript of a session that has no ledger to say where it is.
pub fn find(paths: &Paths, session: &SessionId) -> Option<PathBuf> {
    let projects = file::list(&paths.config.join("projects")).ok()?;
    projects.into_iter().map(|project| project.join(format!("{session}.jsonl"))).find(|path| path.is_file())
}
