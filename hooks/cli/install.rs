//! `handoff install` and `handoff uninstall`.

use super::out::{self, Out};
use crate::harness;
use crate::install::{self, Log};
use crate::say::install as say;
use crate::store::Paths;
use anyhow::Result;
use serde_json::json;

#[derive(Debug, clap::Args)]
pub struct Install {
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave the agent's settings file alone, and print the entries for it
    #[arg(long)]
    no_settings: bool,
}

#[derive(Debug, clap::Args)]
pub struct Uninstall {
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove the ledgers too; notes always stay
    #[arg(long)]
    purge: bool,
}

pub fn install(paths: &Paths, arguments: &Install, out: &Out) -> Result<()> {
    let harness = harness::ALL[0];
    let agent = harness.installer(paths);
    let mut log = Log { dry_run: arguments.dry_run, ..Log::default() };
    install::install(paths, agent.as_ref(), !arguments.no_settings, &mut log)?;
    if arguments.no_settings {
        out::warn_of(&log.remarks);
        out::warn(&say::merge_by_hand(&agent.settings_file()));
        return out::raw(&agent.add("", "")?.0);
    }
    log.remarks.push(say::allowed(&agent.rules()));
    if !log.dry_run {
        log.remarks.push(say::start_a_session(harness.names()));
    }
    report(&log, say::already_installed(), out)
}

pub fn uninstall(paths: &Paths, arguments: &Uninstall, out: &Out) -> Result<()> {
    let mut log = Log { dry_run: arguments.dry_run, ..Log::default() };
    install::uninstall(paths, harness::ALL[0].installer(paths).as_ref(), arguments.purge, &mut log)?;
    report(&log, say::not_installed(), out)
}

fn report(log: &Log, if_unchanged: String, out: &Out) -> Result<()> {
    let heading = if log.dry_run { "Would" } else { "Done" };
    let changes = if log.changes.is_empty() {
        if_unchanged
    } else {
        format!("{heading}:\n  {}", log.changes.join("\n  "))
    };
    let value = json!({"dry_run": log.dry_run, "changes": log.changes, "remarks": log.remarks});
    out.report(&value, || format!("{changes}\n{}", log.remarks.join("\n")))
}
