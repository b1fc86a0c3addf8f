//! The folder that holds `STATE.md` and `dispatch/`, and every change to them.

use super::board;
use super::record::{Dispatch, EVIDENCE, Status};
use crate::host::file::{self, MIB, ORDINARY};
use crate::host::lock;
use crate::markdown::{bullet, fenced};
use crate::rules::ids::Slug;
use crate::text::{self, one_line};
use anyhow::{Context, Result, ensure};
use chrono::Local;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const BOARD_TEMPLATE: &str = include_str!("../../skill/handoff-dispatch/templates/STATE.md");
const DISPATCH_TEMPLATE: &str = include_str!("../../skill/handoff-dispatch/templates/dispatch.md");
const MOST_FILE: u64 = 16 * MIB;

pub struct Workspace {
    pub root: PathBuf,
}

/// What is known of a dispatch's Verify block. It is kept beside the file, which a hand rewrites.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Checks {
    format: u32,
    /// The block's fingerprint when the dispatch was sent; empty if it had none.
    sent: Option<String>,
    /// The block's fingerprint at the last run, if that passed.
    passed: Option<String>,
    rounds: u32,
}

#[derive(Debug)]
pub struct Change {
    pub status: Status,
    pub evidence: Option<String>,
    pub note: Option<String>,
}

impl Workspace {
    /// Makes what is missing. Says whether `STATE.md` is new.
    pub fn init(root: &Path, goal: Option<&str>) -> Result<(Self, bool)> {
        let workspace = Self { root: std::path::absolute(root)? };
        file::ordinary_dir(&workspace.folder())?;
        let _lock = lock::hold(&workspace.folder())?;
        let is_new = !workspace.board().exists();
        if is_new {
            write(
                &workspace.board(),
                &goal.map_or_else(
                    || BOARD_TEMPLATE.to_owned(),
                    |goal| board::append_to(BOARD_TEMPLATE, "Goal", goal),
                ),
            )?;
        }
        Ok((workspace, is_new))
    }

    pub fn find(root: &Path) -> Result<Self> {
        let workspace = Self { root: std::path::absolute(root)? };
        ensure!(
            workspace.folder().is_dir() && workspace.board().is_file(),
            "there is no dispatch workspace in {}; run `handoff dispatch init`, or give --dir",
            root.display()
        );
        Ok(workspace)
    }

    /// The workspace that a dispatch file is in.
    pub fn around(dispatch: &Dispatch) -> Option<Self> {
        let folder = dispatch.path.parent().filter(|folder| folder.ends_with("dispatch"))?;
        Self::find(folder.parent()?).ok()
    }

    pub fn board(&self) -> PathBuf {
        self.root.join("STATE.md")
    }

    fn folder(&self) -> PathBuf {
        self.root.join("dispatch")
    }

    pub fn board_text(&self) -> Result<String> {
        Ok(file::read_text(&self.board(), MOST_FILE)?.unwrap_or_default())
    }

    pub fn read(path: &Path) -> Result<Dispatch> {
        let text = file::read_text(path, MOST_FILE)?.with_context(|| {
            format!("there is no dispatch file {}; `handoff dispatch list` shows them", path.display())
        })?;
        Ok(Dispatch { path: std::path::absolute(path)?, text })
    }

    fn numbered(&self) -> Result<Vec<(u32, PathBuf)>> {
        let number = |path: PathBuf| Some((file::stem(&path).split('-').next()?.parse().ok()?, path));
        let mut files: Vec<_> = file::list_of(&self.folder(), "md")?.into_iter().filter_map(number).collect();
        files.sort();
        Ok(files)
    }

    pub fn dispatches(&self) -> Result<Vec<Dispatch>> {
        self.numbered()?.iter().map(|(_, path)| Self::read(path)).collect()
    }

    /// By `3`, `03-name` or `name`.
    pub fn path_of(&self, name: &str) -> Option<PathBuf> {
        let name = name.strip_suffix(".md").unwrap_or(name);
        let is_named = |(number, path): &(u32, PathBuf)| {
            name.parse() == Ok(*number)
                || file::stem(path) == name
                || file::stem(path).split_once('-').is_some_and(|(_, rest)| rest == name)
        };
        self.numbered().ok()?.into_iter().rfind(is_named).map(|(_, path)| path)
    }

    pub fn create(&self, title: &str, channel: &str, workdir: &str) -> Result<PathBuf> {
        let _lock = lock::hold(&self.folder())?;
        let number = self.numbered()?.last().map_or(1, |(last, _)| last.saturating_add(1));
        let name = format!("{number:02}-{}", Slug::nearest(title).as_str().to_lowercase());
        let path = self.folder().join(format!("{name}.md"));
        let header = format!(
            "# {number:02}: {}\n\n> Status: pending\n> Channel: {}\n> Workspace: {}\n\n",
            one_line(title, 200),
            one_line(channel, 200),
            text::printable(workdir).replace('\n', " ")
        );
        file::remove(&self.checks_file(&name))?;
        write(&path, &(header + DISPATCH_TEMPLATE))?;
        write(&self.board(), &board::place(&self.board_text()?, &name, Status::Pending))?;
        Ok(path)
    }

    pub fn set(&self, path: &Path, change: Change) -> Result<Status> {
        let _lock = lock::hold(&self.folder())?;
        let mut dispatch = Self::read(path)?;
        let (name, before) = (dispatch.name(), dispatch.status().ok());
        let mut checks = self.checks(&name);
        if let Some(evidence) = change.evidence.filter(|evidence| !evidence.trim().is_empty()) {
            dispatch.text = board::append_to(&dispatch.text, EVIDENCE, &fenced(&evidence));
        }
        let mut status = change.status;
        let block = dispatch.verify_hash().unwrap_or_default();
        match change.status {
            Status::Accepted => refuse_unproven(&dispatch, &checks)?,
            Status::Rework(round) => {
                let last = if let Some(Status::Rework(Some(last))) = before {
                    last.max(checks.rounds)
                } else {
                    checks.rounds
                };
                let round = round.unwrap_or(last + 1);
                status = Status::Rework(Some(round));
                // Rework sends it again, with whatever Verify block the lead now wants.
                checks = Checks { sent: Some(block), passed: None, rounds: round, ..checks };
            }
            Status::Running if matches!(before, Some(Status::Pending | Status::Rework(_))) => {
                (checks.sent, checks.passed) = (Some(block), None)
            }
            Status::Running | Status::Returned => {
                checks.sent = checks.sent.or(Some(block));
                // A run from before the work came back says nothing about it.
                checks.passed = checks.passed.filter(|_| before == Some(status));
            }
            Status::Pending => (checks.sent, checks.passed) = (None, None),
            Status::Abandoned => {}
        }
        dispatch.set_status(status)?;
        let mut board = board::place(&self.board_text()?, &name, status);
        let entry = |subject: &str| {
            bullet(&format!(
                "{}, {subject}{status}{}",
                Local::now().format("%Y-%m-%d"),
                change.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default()
            ))
        };
        if change.note.is_some() || status.is_final() || matches!(status, Status::Rework(_)) {
            dispatch.text = board::append_to(
                &dispatch.text,
                if matches!(status, Status::Rework(_)) { "Rework" } else { "Adjudication" },
                &entry(""),
            );
        }
        if change.note.is_some() && status.is_final() {
            board = board::append_to(&board, "Decisions", &entry(&format!("{name} ")));
        }
        self.store_checks(&name, checks)?;
        write(path, &dispatch.text)?;
        write(&self.board(), &board)?;
        Ok(status)
    }

    /// Records a run of `dispatch`'s Verify block as it was read. Says whether that is the block
    /// that was sent.
    pub fn record_run(&self, dispatch: &Dispatch, passed: bool) -> Result<bool> {
        let _lock = lock::hold(&self.folder())?;
        let (mut checks, block) = (self.checks(&dispatch.name()), dispatch.verify_hash());
        // A status that was changed by hand has recorded no sending.
        if checks.sent.is_none() && dispatch.status().is_ok_and(|status| status != Status::Pending) {
            checks.sent = block.clone();
        }
        let is_as_sent = checks.sent.is_none() || checks.sent == block;
        checks.passed = block.filter(|_| passed);
        self.store_checks(&dispatch.name(), checks).map(|()| is_as_sent)
    }

    fn checks_file(&self, name: &str) -> PathBuf {
        self.folder().join(format!(".verify/{name}.json"))
    }

    fn checks(&self, name: &str) -> Checks {
        file::read(&self.checks_file(name), MIB)
            .ok()
            .flatten()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    fn store_checks(&self, name: &str, checks: Checks) -> Result<()> {
        file::ordinary_dir(&self.folder().join(".verify"))?;
        file::replace(
            &self.checks_file(name),
            &serde_json::to_vec(&Checks { format: 1, ..checks })?,
            ORDINARY,
        )
    }
}

fn refuse_unproven(dispatch: &Dispatch, checks: &Checks) -> Result<()> {
    let (name, block) = (dispatch.name(), dispatch.verify_hash());
    ensure!(
        dispatch.has_evidence(),
        "{name} has no returned evidence; put it under `## {EVIDENCE}`, or give --evidence"
    );
    ensure!(
        checks.sent.is_some(),
        "{name} was never sent; set it to running or returned, then run `handoff dispatch verify {name}`"
    );
    ensure!(
        checks.sent.as_deref() == Some(block.as_deref().unwrap_or_default()),
        "the Verify block of {name} was changed after it was sent; put it back, or send the new one with \
         `handoff dispatch set {name} rework`"
    );
    ensure!(
        block.is_some() && checks.passed == block,
        "{name} has no passing run of its Verify block; run `handoff dispatch verify {name}`"
    );
    Ok(())
}

/// Keeps the line ends and the BOM that the file has.
fn write(path: &Path, text: &str) -> Result<()> {
    let old = file::read(path, MOST_FILE)?.unwrap_or_default();
    let bom = if old.starts_with("\u{FEFF}".as_bytes()) { "\u{FEFF}" } else { "" };
    let text = if memchr::memmem::find(&old, b"\r\n").is_some() {
        text.replace('\n', "\r\n")
    } else {
        text.to_owned()
    };
    file::replace(path, format!("{bom}{text}").as_bytes(), ORDINARY)
}
