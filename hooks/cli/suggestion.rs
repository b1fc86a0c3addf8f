//! `handoff defer` and `handoff mute`.

use super::out::Out;
use crate::say::counting as say;
use crate::scope::Scope;
use crate::session::Event;
use crate::session::advice::{AdviceEvent, Level, Stage};
use anyhow::Result;

pub fn defer(scope: &Scope, out: &Out) -> Result<()> {
    let ledger = scope.ledger()?;
    let gauge = scope.gauge(&ledger.read_brief()?);
    out.say(&ledger.update(|journal| {
        let due = journal.due(&scope.policy, &gauge);
        let undelivered = journal.advice.undelivered(&due);
        if due.is_empty() {
            return Ok(say::nothing_to_defer());
        }
        if undelivered.contains(&Level::Urgent) {
            return Ok(say::cannot_defer());
        }
        // A suggestion that was just given can be put off too.
        let levels = if undelivered.is_empty() { due } else { undelivered };
        journal.push(Event::Advice(AdviceEvent::Raised { levels, stage: Stage::Deferred }));
        Ok(say::deferred())
    })?)
}

pub fn mute(scope: &Scope, muted: bool, out: &Out) -> Result<()> {
    scope.ledger()?.push(&Event::Advice(AdviceEvent::Muted(muted)))?;
    out.say(&if muted { say::muted() } else { say::unmuted() })
}
