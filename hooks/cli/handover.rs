//! `handoff start`, `cancel` and `close`, and the two hidden commands behind a close.

use super::out::Out;
use crate::flow::start::Started;
use crate::flow::{self, Workplace};
use crate::host::paths::{self, Paths};
use crate::host::{faults, run};
use crate::rules::ids::SessionId;
use crate::rules::succession::Step;
use anyhow::Result;
use serde_json::json;
use std::process::Command;
use std::time::Duration;

pub fn start(place: &Workplace, note: Option<&str>, timeout: Option<u64>, out: &Out) -> Result<()> {
    match flow::start::start(
        place,
        note,
        Duration::from_secs(timeout.unwrap_or(place.settings.start.timeout)),
    )? {
        Started::ByHand { prompt } => out.report(&json!({"started": false, "prompt": prompt}), || {
            format!(
                "This session is not in tmux or herdr, so nothing was started. Tell the user: type /clear, \
                 which loads the note, and then \"continue\". Or, in any new session:\n{prompt}"
            )
        }),
        Started::Successor { session, pane, own } => out.report(
            &json!({"started": true, "session": session, "pane": pane.place.pane, "tab": pane.tab}),
            || {
                let next = if own {
                    "This pane closes when your turn ends: reply in one line, and run nothing more."
                } else {
                    "The old pane closes once it is idle; do not wait for that."
                };
                format!("Session {session} has taken over, in {pane}. {next}")
            },
        ),
    }
}

pub fn cancel(place: &Workplace, out: &Out) -> Result<()> {
    const WHY: &str = "it was cancelled";
    let ledger = place.ledger()?;
    let before = ledger.read()?;
    if let Some(launch) = before.succession.launch() {
        flow::start::revoke(place, &launch.token, WHY)?;
    }
    ledger.update(|journal| {
        if journal.succession.is_under_way() || journal.succession.is_closing_soon() {
            journal.step(Step::Abandoned { why: WHY.into() })?;
        }
        Ok(())
    })?;
    let outcome = match (
        before.succession.launch(),
        before.succession.is_under_way() || before.succession.is_closing_soon(),
    ) {
        (Some(_), _) => {
            "Cancelled. This session keeps the work. The new pane is left to the user, and a session that \
             starts there stands down."
        }
        (None, true) => "Cancelled. This session keeps the work, and its pane stays open.",
        (None, false) => "No handoff is under way.",
    };
    let holders = (!before.team.holders.is_empty())
        .then(|| format!(" Send `Hold ended:` to each of: {}.", before.team.describe_holders()));
    out.say(&format!("{outcome}{}", holders.unwrap_or_default()))
}

pub fn close(place: &Workplace, out: &Out) -> Result<()> {
    let pane = flow::close::arm(place)?;
    out.report(&json!({"pane": pane.place.pane, "tab": pane.tab}), || {
        format!("This session's {pane} closes when the turn ends: reply in one line, and run nothing more.")
    })
}

/// The middle of fork, setsid, fork.
pub fn detach(arguments: &[String]) -> Result<()> {
    rustix::process::setsid()?;
    run::spawn_silent(Command::new(paths::executable("handoff")?).args(arguments)).map(drop)
}

pub fn finish_close(session: SessionId) -> Result<()> {
    let place = Workplace::new(Paths::from_env()?, "/".into(), None, false);
    faults::tolerate("close", place.of_session(&session).and_then(|old| flow::close::finish(&old)));
    Ok(())
}
