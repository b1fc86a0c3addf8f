//! `handoff start`.

use super::out::{self, Out};
use crate::mux;
use crate::say::succession as say;
use crate::scope::Scope;
use crate::succession::start::{self, Started};
use anyhow::Result;
use serde_json::{Value, json};
use std::time::Duration;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// By default, the note that this session saved last
    note: Option<String>,
    #[command(flatten)]
    how: Options,
}

#[derive(Debug, clap::Args)]
pub struct Options {
    /// How long the successor has to acknowledge [default: 90]
    #[arg(long, value_name = "SECS", value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: Option<u64>,
}

pub fn run(scope: &Scope, arguments: &Arguments, out: &Out) -> Result<()> {
    let (value, words) = outcome(scope, arguments.note.as_deref(), &arguments.how)?;
    out.report(&value, || words)
}

/// Starts the successor, and gives the result as JSON and in words.
pub fn outcome(scope: &Scope, note: Option<&str>, how: &Options) -> Result<(Value, String)> {
    let timeout = Duration::from_secs(how.timeout.unwrap_or(scope.settings.start_timeout));
    Ok(match start::start(scope, note, timeout)? {
        Started::ByHand { prompt } => {
            (json!({"started": false, "prompt": prompt}), say::go_on_by_hand(&mux::names(), &prompt))
        }
        Started::Successor { session, pane, own, warnings } => {
            out::warn_of(&warnings);
            let next = if own { say::own_pane_closes() } else { say::senders_pane_closes() };
            let value = json!({"started": true, "session": session, "pane": pane.id(), "tab": pane.tab, "warnings": warnings});
            (value, say::taken_over(&session, &pane, &next))
        }
    })
}
