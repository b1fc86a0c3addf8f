//! The pane ledger: one row for each pane that a session started. Other tools share the format, so
//! rows are kept as they were written, and only the fields that change are touched.

mod ledger;
mod row;

pub use ledger::{Edit, PaneLedger};
pub use row::{Child, Identity, Owner, Row};

use crate::host::env;
use crate::host::paths::Paths;
use crate::ledger::State;
use crate::rules::ids::SessionId;
use crate::rules::sweep::Status;
use crate::text::one_line;
use std::path::PathBuf;

/// The ledgers in which a session's rows can be. New rows go to the first. `inherited` is one that a
/// predecessor's environment named.
pub fn ledgers(
    paths: &Paths,
    session: Option<&SessionId>,
    state: &State,
    inherited: Option<PathBuf>,
) -> Vec<PaneLedger> {
    let of = |session: &SessionId| paths.panes().join(format!("{session}.jsonl"));
    let mut files: Vec<PathBuf> = match env::pane_ledger() {
        Some(shared) => vec![shared],
        None => state
            .heritage
            .ancestors
            .iter()
            .rev()
            .map(|ancestor| of(&ancestor.session))
            .filter(|path| path.exists())
            .chain(session.map(of))
            .collect(),
    };
    files.extend(inherited.filter(|path| !files.contains(path)));
    files.into_iter().map(|path| PaneLedger { path }).collect()
}

/// A line for each of the session's own rows.
pub fn describe_children(paths: &Paths, session: Option<&SessionId>, state: &State) -> Vec<String> {
    let panes: Vec<&str> = state.client.places.iter().map(|place| place.pane.as_str()).collect();
    let rows =
        ledgers(paths, session, state, None).into_iter().flat_map(|ledger| ledger.rows().unwrap_or_default());
    let describe = |row: Row| {
        let fields = ["agent", "status", "suggestion", "session_id", "worktree", "note"]
            .into_iter()
            .filter_map(|key| Some(format!("{key} {}", row.text(key)?)));
        let tab = row.identity().tab.map(|tab| format!("tab {tab}"));
        one_line(
            &format!("{}: {}", row.pane(), tab.into_iter().chain(fields).collect::<Vec<_>>().join(", ")),
            400,
        )
    };
    rows.filter(|row| row.belongs_to(session, &panes) && row.status() != Status::Gone).map(describe).collect()
}
