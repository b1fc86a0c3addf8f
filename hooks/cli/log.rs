//! `handoff log`.

use super::out::{self, Out, table};
use crate::say;
use crate::scope::Scope;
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
    let (mut entries, mut last_counts) = (Vec::new(), BTreeMap::new());
    scope.ledger()?.replay(&mut |state, line| {
        let Some(line) = line else { return };
        let (at, what) = (line.at, say::log::event(&line.event));
        state.apply(line);
        let Some(what) = what else { return };
        let mut counts = BTreeMap::new();
        for name in scope.policy.counters.keys() {
            let count = state.count(name);
            if last_counts.insert(name, count).unwrap_or_default() != count {
                counts.insert(name.clone(), count);
            }
        }
        entries.push(Entry { at, what, counts });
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
