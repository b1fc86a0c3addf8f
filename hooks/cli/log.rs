//! `handoff log`.

use super::out::{self, Out, table};
use crate::say;
use crate::scope::Scope;
use crate::session::State;
use crate::text::commas;
use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
struct Entry {
    at: DateTime<Utc>,
    what: String,
    /// The counters that moved, with their new values.
    counts: BTreeMap<String, u64>,
}

pub fn run(scope: &Scope, out: &Out) -> Result<()> {
    let (mut entries, mut state, mut last_counts) = (Vec::new(), State::default(), BTreeMap::new());
    scope.ledger()?.each_line(&mut |line| {
        let Some(line) = line else { return };
        state.apply(line.clone());
        let Some(what) = say::log::event(&line.event) else { return };
        let mut counts = BTreeMap::new();
        for name in scope.policy.counters.keys() {
            let count = state.count(name);
            if last_counts.insert(name, count).unwrap_or_default() != count {
                counts.insert(name.clone(), count);
            }
        }
        entries.push(Entry { at: line.at, what, counts });
    })?;
    let row = |entry: &Entry| {
        let counts = commas(entry.counts.iter().map(|(name, count)| format!("{name} {count}")));
        [out::local_time(entry.at), counts, entry.what.clone()]
    };
    out.styled(&entries, || {
        if entries.is_empty() {
            say::log::nothing_counted()
        } else {
            table(["TIME", "COUNT", "WHY"], entries.iter().map(row))
        }
    })
}
