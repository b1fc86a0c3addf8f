//! Removes what has lain idle. It runs at a session's start.

use super::Ledger;
use crate::host::paths::Paths;
use crate::host::{faults, file, process, registry};
use anyhow::Result;
use std::path::Path;
use std::time::{Duration, Instant};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEPT_FOR: Duration = DAY.saturating_mul(30);
/// What is left when this runs out waits for the next session.
const BUDGET: Duration = Duration::from_millis(250);

/// So many ledgers are cheap enough to look over at every start. More are looked over once a day.
const FEW: usize = 200;

fn is_older(path: &Path, limit: Duration) -> bool {
    file::age(path).is_some_and(|age| age > limit)
}

pub fn idle_state(paths: &Paths) -> Result<()> {
    // A launch file that nobody used holds the user's API settings.
    for launch in file::list(&paths.launches())?.iter().filter(|path| is_older(path, DAY / 24)) {
        file::remove(launch)?;
    }
    let stamp = paths.prune_stamp();
    let are_many = std::fs::read_dir(paths.sessions()).is_ok_and(|mut ledgers| ledgers.nth(FEW).is_some());
    if are_many && file::age(&stamp).is_some_and(|age| age < DAY) {
        return Ok(());
    }
    let start = Instant::now();
    for ledger in Ledger::all(paths)?.iter().rev().take_while(|ledger| is_older(&ledger.path, KEPT_FOR)) {
        faults::tolerate("prune", prune(ledger));
        if start.elapsed() > BUDGET {
            return Ok(());
        }
    }
    registry::forget_exited(paths)?;
    file::replace_transient(&stamp, b"")
}

fn prune(ledger: &Ledger) -> Result<()> {
    let Some(_lock) = ledger.lock(Duration::ZERO)? else { return Ok(()) };
    let is_spent = |state: super::State| {
        state.inbox.open().next().is_none()
            && !state
                .client
                .process
                .is_some_and(|client| client.started.is_some() && process::is_alive(client))
    };
    if is_older(&ledger.path, KEPT_FOR) && ledger.read().is_ok_and(is_spent) {
        file::remove(&ledger.waiting_folder())?;
        file::remove(&ledger.path)?;
    }
    Ok(())
}
