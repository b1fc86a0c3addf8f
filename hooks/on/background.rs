//! Counts what a background command posted. No hook fires when one ends, so its output file is read
//! at the client's notice, or at the first Stop that no longer lists it.

use crate::host::file::{self, MIB};
use crate::ledger::{Event, Journal};
use crate::rules::count::{Action, CountEvent, Hit, Outcome};
use crate::rules::role::Role;
use std::io::Read;
use std::path::Path;

const MOST_OUTPUT: u64 = 16 * MIB;

pub fn read_output(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    file::open(path).ok()??.0.take(MOST_OUTPUT).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// `ended` says of a task whether it succeeded, or `None` while it runs.
pub fn settle(journal: &mut Journal, ended: impl Fn(&str) -> Option<bool>) {
    for awaited in journal.tally.awaited.clone() {
        let Some(succeeded) = ended(&awaited.task) else { continue };
        let output = read_output(&awaited.output).unwrap_or_default();
        let hits = countable(journal, awaited.plan.confirm(&Outcome { output: &output, succeeded }));
        journal.push(Event::Count(CountEvent::Counted { call: Some(awaited.call), hits }));
    }
}

/// An operator's closes are its items alone.
pub fn countable(journal: &Journal, mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.retain(|hit| hit.action != Action::Closed || journal.seat().role != Role::Operator);
    hits
}
