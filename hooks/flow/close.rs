//! Closes the old session's own pane, after its last reply, from a process that outlives it.

use super::{Workplace, takeover};
use crate::host::run::{self, poll};
use crate::host::{env, paths, process, registry};
use crate::ledger::State;
use crate::mux::{self, Live, Tenant};
use crate::rules::client::Pane;
use crate::rules::succession::{Close, Step};
use crate::rules::turn::Activity;
use crate::text::one_line;
use anyhow::{Context, Result, bail, ensure};
use std::process::Command;
use std::time::Duration;

/// After this, the client has written the whole turn to its transcript.
const SETTLE: Duration = Duration::from_secs(1);
/// How long the client may stay busy after its Stop, as under another tool's slow Stop hook.
const MOST_BUSY: Duration = Duration::from_secs(45);

/// The session's own pane, if this session is one that may close it.
pub fn closable_pane(place: &Workplace, state: &State) -> Result<Live> {
    ensure!(
        !(state.client.unattended || (place.inside && env::is_unattended())),
        "an unattended session (`claude -p`) does not own a pane"
    );
    place.own_pane(state)
}

/// `handoff close`: arms the close for this turn's Stop.
pub fn arm(place: &Workplace) -> Result<Pane> {
    let ledger = place.ledger()?;
    let state = ledger.read()?;
    ensure!(
        !state.succession.notes.is_empty(),
        "this session has saved no note, so its pane stays open; run /handoff first"
    );
    let pane = closable_pane(place, &state).context("the pane stays open; close it by hand")?.pane;
    ledger.update(|journal| {
        if place.inside {
            journal.wake();
        }
        Ok(journal.step(Step::Armed(pane.clone()))?)
    })?;
    close_if_idle(place)?;
    Ok(pane)
}

/// Starts the closer if the close is armed and the turn is over. Otherwise the session's Stop will.
pub fn close_if_idle(place: &Workplace) -> Result<()> {
    let state = place.state()?;
    if !matches!(state.succession.close, Close::Armed(_)) || state.turn.activity == Activity::Working {
        return Ok(());
    }
    detach(&["finish-close", place.ledger()?.session.as_str()])
}

/// Runs `handoff ARGUMENTS` by fork, setsid, fork: the client kills its descendants as it exits,
/// and the multiplexer kills the pane's terminal session.
pub fn detach(arguments: &[&str]) -> Result<()> {
    let status =
        run::spawn_silent(Command::new(paths::executable("handoff")?).arg("detach").args(arguments))?
            .wait()?;
    ensure!(
        status.success(),
        "cannot detach `handoff {}` ({status}); run `handoff doctor`",
        arguments.join(" ")
    );
    Ok(())
}

/// Declines the close for what the ledger alone can tell. A dead successor also gives the work back.
pub fn decline_early(place: &Workplace) -> Result<()> {
    takeover::reclaim_from_the_dead(place)?;
    if let Some(jobs) = place.state()?.turn.live_jobs() {
        place
            .ledger()?
            .step_if_allowed(&Step::Declined { why: format!("it has live background work ({jobs})") })?;
    }
    Ok(())
}

/// The detached closer. It records the outcome, whatever that is.
pub fn finish(place: &Workplace) -> Result<()> {
    let ledger = place.ledger()?;
    let before = ledger.read()?;
    let Close::Armed(pane) = &before.succession.close else { return Ok(()) };
    if let Err(error) = close(place, &before, pane) {
        let why = one_line(&format!("{error:#}"), 400);
        ledger.step_if_allowed(&Step::Declined { why })?;
    }
    // Nobody may be reading the old session, so the multiplexer says it too.
    if let Some(notice) = ledger.read()?.succession.notice {
        mux::connect(&pane.place.server).notify(&pane.place.pane, &notice);
    }
    Ok(())
}

fn close(place: &Workplace, before: &State, pane: &Pane) -> Result<()> {
    let ledger = place.ledger()?;
    // A message from a peer began another turn, whose Stop starts another closer.
    let has_moved_on = |state: &State| {
        state.turn.activity == Activity::Working
            || state.turn.stopped_at != before.turn.stopped_at
            || !matches!(state.succession.close, Close::Armed(_))
    };
    let is_busy = || {
        before
            .client
            .process
            .and_then(|client| registry::registered(&place.paths, client.pid))
            .is_some_and(|client| client.status == registry::ClientStatus::Busy)
    };
    std::thread::sleep(SETTLE);
    if is_busy() {
        let settled = poll(MOST_BUSY, Duration::from_millis(100), || {
            (!is_busy() || ledger.read().is_ok_and(|state| has_moved_on(&state))).then_some(())
        });
        settled.context("its client is still busy")?;
        std::thread::sleep(SETTLE / 2);
    }
    decline_early(place)?;
    if has_moved_on(&ledger.read()?) {
        return Ok(());
    }
    let Some(live) = mux::find(pane)? else { bail!("{pane} is gone, or its id now names another pane") };
    // A client that has exited may have left its pane to something else.
    ensure!(before.client.process.is_none_or(process::is_alive), "its client has already exited");
    mux::own_pane(
        &place.paths,
        std::slice::from_ref(&live.pane.place),
        Tenant { session: place.session.as_ref(), process: before.client.process },
    )?;
    let multiplexer = mux::connect(&pane.place.server);
    ensure!(!multiplexer.has_unsent_text(&live.pane.place.pane), "the user is typing in it");
    if !ledger.update(|journal| Ok(!has_moved_on(journal) && journal.step(Step::Closing).is_ok()))? {
        return Ok(());
    }
    multiplexer.close(&live.pane.place.pane)?;
    ledger.step(&Step::Closed)
}
