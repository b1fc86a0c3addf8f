//! `handoff start`.

use super::out::Out;
use crate::mux;
use crate::say::succession as say;
use crate::scope::Scope;
use crate::succession::start::{self, Started};
use anyhow::Result;
use serde_json::json;
use std::time::Duration;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// By default, the note that this session saved last
    note: Option<String>,
    /// How long the successor has to acknowledge [default: 90]
    #[arg(long, value_name = "SECS", value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: Option<u64>,
}

pub fn run(scope: &Scope, arguments: &Arguments, out: &Out) -> Result<()> {
    let timeout = Duration::from_secs(arguments.timeout.unwrap_or(scope.settings.start_timeout));
    match start::start(scope, arguments.note.as_deref(), timeout)? {
        Started::ByHand { prompt } => out.report(&json!({"started": false, "prompt": prompt}), || {
            say::go_on_by_hand(&mux::names(), &prompt)
        }),
        Started::Successor { session, pane, own } => {
            let next = if own { say::own_pane_closes() } else { say::senders_pane_closes() };
            let value = json!({"started": true, "session": session, "pane": pane.id(), "tab": pane.tab});
            out.report(&value, || say::taken_over(&session, &pane, &next))
        }
    }
}
