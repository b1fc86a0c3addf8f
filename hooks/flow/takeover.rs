//! Moves the work from one session's ledger to another's.
//!
//! No two ledgers are ever locked together. Each move is made by adding to the receiver and then
//! marking the giver, and can be repeated, so a crash can leave an item in both and never in neither.

use super::Workplace;
use crate::host::paths::Paths;
use crate::host::{faults, process};
use crate::ledger::{Event, Ledger, State};
use crate::panes;
use crate::rules::heritage::{Ancestor, HeritageEvent};
use crate::rules::items::ItemEvent;
use crate::rules::role::Role;
use crate::rules::succession::{Step, Successor};
use crate::rules::team::TeamEvent;
use crate::rules::turn::Activity;
use anyhow::Result;

/// How far back `recall` and the pane ledger can reach.
const MOST_ANCESTORS: usize = 500;

/// The ledger of the session that has `ledger`'s work now.
pub fn owner(paths: &Paths, ledger: &Ledger) -> Result<(Ledger, State)> {
    let (mut ledger, mut seen) = (ledger.clone(), Vec::new());
    loop {
        let state = ledger.read()?;
        seen.push(ledger.session.clone());
        match state.succession.successor() {
            Some(next) if !seen.contains(&next.session) => ledger = Ledger::of(paths, &next.session),
            _ => return Ok((ledger, state)),
        }
    }
}

/// Whether a session may still be running. One whose client is unknown counts as running.
pub fn may_be_live(state: &State) -> bool {
    state.last_event.is_some()
        && state.turn.activity != Activity::Ended
        && state.client.process.is_none_or(process::is_alive)
}

/// Makes `place`'s session the owner of `from`'s work.
pub fn take_over(place: &Workplace, from: &Ledger) -> Result<()> {
    let own = place.ledger()?;
    let state = own.read()?;
    if let Some(successor) = state.succession.successor() {
        own.update(|journal| {
            journal.step(Step::Reclaimed {
                from: successor.session.clone(),
                why: "this session resumed the work".into(),
            })?;
            Ok(journal.step(Step::Told)?)
        })?;
    }
    from.step(&Step::TakenOver(Successor { session: own.session, process: state.client.process }))?;
    adopt(place, from)
}

/// Takes what `from` has, once its ledger says that the work is this session's.
pub fn adopt(place: &Workplace, from: &Ledger) -> Result<()> {
    let (own, old) = (place.ledger()?, from.read()?);
    let predecessor = Ancestor { session: from.session.clone(), transcript: old.client.transcript.clone() };
    let ancestors = [predecessor]
        .into_iter()
        .chain(old.heritage.ancestors.clone())
        .filter(|ancestor| ancestor.session != own.session);
    let ancestors: Vec<Ancestor> = ancestors.take(MOST_ANCESTORS).collect();
    own.update(|journal| {
        if journal.heritage.ancestors.first() != ancestors.first() {
            journal.push(Event::Heritage(HeritageEvent::Descended(ancestors.clone())));
        }
        let is_unseated = journal.chosen_seat.is_none()
            && (journal.seat().role == Role::Solo || journal.sender_name() == old.sender_name());
        if is_unseated && journal.seat() != old.seat() {
            journal.push(Event::Role(old.seat()));
        }
        if old.team != Default::default() {
            journal.push(Event::Team(TeamEvent::Inherited(old.team.clone())));
        }
        Ok(())
    })?;
    pass_items(from, &own)?;
    faults::tolerate("panes", pass_panes(place, from, &old));
    Ok(())
}

fn pass_panes(place: &Workplace, from: &Ledger, old: &State) -> Result<()> {
    let (own, state) = (place.ledger()?, place.state()?);
    let old_panes: Vec<&str> = old.client.places.iter().map(|place| place.pane.as_str()).collect();
    let ledgers: Vec<panes::PaneLedger> =
        panes::ledgers(&place.paths, Some(&own.session), &state, old.client.pane_ledger.clone())
            .into_iter()
            .filter(|ledger| ledger.path.exists())
            .collect();
    if ledgers.is_empty() {
        return Ok(());
    }
    let heir = super::children::owner(place, &state);
    ledgers.iter().try_for_each(|ledger| ledger.pass(&from.session, &old_panes, &heir))
}

/// Gives `to` every item that `from` still has to deal with, and says how many.
pub fn pass_items(from: &Ledger, to: &Ledger) -> Result<()> {
    let entries: Vec<_> = from.read()?.inbox.outstanding().cloned().collect();
    if entries.is_empty() || from.session == to.session {
        return Ok(());
    }
    to.update(|journal| {
        journal.extend(entries.iter().map(|entry| Event::Item(ItemEvent::Inherited(entry.item.clone()))));
        Ok(())
    })?;
    from.update(|journal| {
        journal.extend(entries.iter().map(|entry| Event::Item(ItemEvent::Passed(entry.key.clone()))));
        Ok(())
    })
}

/// Fetches what reached the nearest `most` ancestors after the takeover. Their own hooks pass it
/// on as it comes; this makes up for one that failed to.
pub fn collect(place: &Workplace, state: &State, most: usize) -> Result<()> {
    for ancestor in state.heritage.ancestors.iter().take(most) {
        let (own, ledger) = (place.ledger()?, Ledger::of(&place.paths, &ancestor.session));
        if ledger.read()?.inbox.outstanding().next().is_some()
            && owner(&place.paths, &ledger)?.0.session == own.session
        {
            pass_items(&ledger, &own)?;
        }
    }
    Ok(())
}

/// Whether the work that went to `successor` is now with a session that has ended.
pub fn has_died(paths: &Paths, successor: &Successor) -> Result<bool> {
    let (last, state) = owner(paths, &Ledger::of(paths, &successor.session))?;
    // A client that does not give its pid is still known by the process that was launched.
    let launched =
        successor.process.filter(|_| last.session == successor.session && state.client.process.is_none());
    Ok(!may_be_live(&state) || launched.is_some_and(|client| !process::is_alive(client)))
}

/// Gives the work back to `place`'s session if whoever has it now has ended. Says whether it did.
pub fn reclaim_from_the_dead(place: &Workplace) -> Result<bool> {
    let own = place.ledger()?;
    let state = own.read()?;
    let Some(successor) = state.succession.successor() else { return Ok(false) };
    if !has_died(&place.paths, successor)? {
        return Ok(false);
    }
    let (last, last_state) = owner(&place.paths, &own)?;
    pass_items(&last, &own)?;
    let why =
        format!("session {}, which took it over, has exited; `handoff start` starts another", last.session);
    own.step(&Step::Reclaimed { from: successor.session.clone(), why })?;
    // So that it stands down if it is resumed while this one runs.
    last.step_if_allowed(&Step::TakenOver(Successor {
        session: own.session,
        process: state.client.process,
    }))?;
    faults::tolerate("panes", pass_panes(place, &last, &last_state));
    Ok(true)
}
