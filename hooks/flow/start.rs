//! `handoff start`: launches a successor and waits for it to acknowledge. Any failure leaves the
//! old session open, and the owner.

use super::launch::{self, Order};
use super::{Workplace, close, takeover};
use crate::host::run::poll;
use crate::host::{env, faults, file, process};
use crate::ledger::{Event, State};
use crate::mux;
use crate::note::{Note, compose, secrets};
use crate::panes;
use crate::rules::client::Pane;
use crate::rules::ids::{SessionId, Token};
use crate::rules::items::ItemEvent;
use crate::rules::role::Role;
use crate::rules::succession::{Launch, Phase, Refusal, SavedNote, Step};
use crate::rules::team::{SenderFailure, TeamEvent};

use crate::text::{last_lines, one_line};
use anyhow::{Context, Result, bail, ensure};
use chrono::{Local, Utc};
use std::time::{Duration, Instant};

pub enum Started {
    /// Not in a multiplexer: the user goes on by `/clear`, or with this prompt.
    ByHand {
        prompt: String,
    },
    Successor {
        session: SessionId,
        pane: Pane,
        own: bool,
    },
}

pub fn start(caller: &Workplace, reference: Option<&str>, timeout: Duration) -> Result<Started> {
    let note = match reference {
        Some(reference) => caller.note(reference)?,
        None => Note::read(
            &caller
                .ledger()?
                .read()?
                .succession
                .notes
                .last()
                .context("this session has saved no note; run /handoff first")?
                .path,
        )?,
    };
    let (ledger, state) = caller.author(&note).with_context(|| {
        format!(
            "no session here saved {}; open a session yourself and run `handoff resume` on it",
            note.path.display()
        )
    })?;
    let old = caller.of_session(&ledger.session)?;
    let own = old.session == caller.session;
    if !own && caller.inside {
        let (ours, theirs) = (caller.state()?.seat(), state.seat());
        ensure!(
            ours.role == Role::Operator && theirs.role.is_sender() && ours.slug == theirs.slug,
            "that note is session {}'s; only that session, or its operator if it is a sender, can start its \
             successor",
            ledger.session
        );
    }
    // A second `start` is refused here, so that it is not recorded as a failure of the first.
    if let Some(successor) = state.succession.successor() {
        ensure!(takeover::has_died(&old.paths, successor)?, Refusal::HandedTo(successor.session.clone()));
    }
    ensure!(state.succession.launch().is_none() || dead_launch(&state).is_some(), Refusal::Launching);
    let started = succeed(&old, &state, &note, timeout, own);
    // A launch that was revoked has said why. While another is under way, the step is refused.
    if let Err(error) = &started
        && ledger.read()?.succession.notice.is_none()
    {
        let why = one_line(&format!("{error:#}"), 300);
        faults::tolerate("start", ledger.step_if_allowed(&Step::Abandoned { why }));
    }
    if !own && caller.session.is_some() {
        faults::tolerate("start", record_for_operator(caller, &state, &note, &started));
    }
    started
}

fn succeed(old: &Workplace, state: &State, note: &Note, timeout: Duration, own: bool) -> Result<Started> {
    let saved = SavedNote { path: note.path.clone(), hash: note.hash.clone() };
    ensure!(
        state.succession.notes.contains(&saved),
        "{} changed after it was saved; save it again with `handoff save --from` and that path",
        note.path.display()
    );

    let prompt = compose::prompt(&note.document.front, state, &note.path);
    if own && !old.is_in_a_multiplexer(state) {
        return Ok(Started::ByHand { prompt });
    }
    let by_hand = "no successor was started, and the old session keeps the work; mend this and run `handoff \
                   start` again, or type /clear there to go on from the note";
    let pane = close::closable_pane(old, state).context(by_hand)?;
    let mut order = Order::new(old, &old.settings.start.program, &old.project).context(by_hand)?;
    let (ledger, token) = (old.ledger()?, launch::new_token()?);
    let written =
        note.document.front.written.map_or_else(Local::now, |written| written.with_timezone(&Local));
    let name = state.plain_name().map(|name| format!("{name}-{}", written.format("%H%M")));
    let client = &state.client;
    let flags = [
        ("--model", client.model.as_deref()),
        ("--effort", client.effort.as_deref()),
        ("--permission-mode", client.permission_mode.as_deref()),
        ("-n", name.as_deref()),
    ];
    order.arguments = launch::client_arguments(&flags, &old.settings.start.args, Some(prompt));
    order.environment.push((env::TOKEN.into(), format!("{}:{token}", ledger.session)));
    order.predecessor = Some((ledger.session.clone(), ledger.path.clone()));

    takeover::reclaim_from_the_dead(old)?;
    ledger.update(|journal| {
        if let Some(token) = dead_launch(journal) {
            journal.step(Step::Revoked { token, why: "its successor never acknowledged".into() })?;
        }
        if old.inside {
            journal.wake();
        }
        let launch = Launch {
            token: token.clone(),
            note: saved.clone(),
            deadline: journal.now() + timeout,
            old_pane: pane.pane.clone(),
            name: name.clone(),
        };
        Ok(journal.step(Step::Launched(Box::new(launch)))?)
    })?;
    let label = state.plain_name().map_or_else(|| note.slug(), str::to_owned);
    let new_pane = order.open(old, &token, &pane, &label, pane.focused).or_else(|error| {
        revoke(old, &token, &one_line(&format!("{error:#}"), 300))?;
        Err(error.context(by_hand))
    })?;
    let session = await_acknowledgement(old, &token, &new_pane, timeout)?;
    finish(old, &new_pane, name.as_deref());
    Ok(Started::Successor { session, pane: new_pane, own })
}

/// A launch whose `start` was killed, and that can no longer succeed.
fn dead_launch(state: &State) -> Option<Token> {
    let Phase::Launching { launch, process, .. } = &state.succession.phase else { return None };
    (Utc::now() > launch.deadline || process.is_some_and(|client| !process::is_alive(client)))
        .then(|| launch.token.clone())
}

/// Loses, with no error, to an acknowledgement that came first.
pub fn revoke(old: &Workplace, token: &Token, why: &str) -> Result<()> {
    old.ledger()?.step_if_allowed(&Step::Revoked { token: token.clone(), why: why.into() })?;
    file::remove(&launch::order_file(&old.paths.launches(), token))
}

fn await_acknowledgement(
    old: &Workplace,
    token: &Token,
    new_pane: &Pane,
    timeout: Duration,
) -> Result<SessionId> {
    let ledger = old.ledger()?;
    let mut last_look = Instant::now();
    let failure = poll(timeout, Duration::from_millis(25), || match ledger.read().ok()?.succession.phase {
        Phase::Launching { launch, process, .. } if &launch.token == token => {
            let has_exited = process.is_some_and(|client| !process::is_alive(client));
            let is_time = last_look.elapsed() > Duration::from_secs(2);
            last_look = if is_time { Instant::now() } else { last_look };
            (has_exited || (is_time && matches!(mux::find(new_pane), Ok(None))))
                .then(|| "the new client exited before it acknowledged".to_owned())
        }
        _ => Some("the launch was cancelled".to_owned()),
    });
    let why = failure.unwrap_or_else(|| {
        format!(
            "the new client did not acknowledge within {} s; it may be showing a dialog",
            timeout.as_secs()
        )
    });
    revoke(old, token, &why)?;
    let state = ledger.read()?;
    if let Some(successor) = state.succession.successor() {
        return Ok(successor.session.clone());
    }
    let screen = mux::connect(&new_pane.place.server)
        .screen(&new_pane.place.pane)
        .map_or_else(|error| format!("(not readable: {error:#})"), |screen| last_lines(&screen, 15));
    bail!(
        "{}\nThe new {new_pane} is left to the user, and a session that starts there late stands down. Its \
         last lines:\n{}\nTell the user. To go on: deal with what it shows, close it, and run `handoff \
         start` again; or type /clear in the old session.",
        state.succession.notice.unwrap_or(why),
        secrets::redact(&screen)
    )
}

/// The successor owns the work by now, so nothing here may turn the start into a failure.
fn finish(old: &Workplace, new_pane: &Pane, name: Option<&str>) {
    faults::tolerate("close", close::close_if_idle(old));
    let multiplexer = mux::connect(&new_pane.place.server);
    multiplexer.keep_on_exit(&new_pane.place.pane, false);
    if let Some(name) = name {
        multiplexer.name_agent(&new_pane.place.pane, name);
    }
}

/// Closes the path item and records the new tab, or records the failure for the operator's note.
fn record_for_operator(
    operator: &Workplace,
    sender: &State,
    note: &Note,
    started: &Result<Started>,
) -> Result<()> {
    let ledger = operator.ledger()?;
    let (session, pane) = match started {
        Ok(Started::Successor { session, pane, .. }) => (session, pane),
        Ok(Started::ByHand { .. }) => return Ok(()),
        Err(error) => {
            let failure = SenderFailure {
                sender: sender.sender_name(),
                error: format!("at `start`: {}", one_line(&format!("{error:#}"), 400)),
            };
            return ledger.push(&Event::Team(TeamEvent::SenderFailed(failure)));
        }
    };
    let file_name = format!("{}.md", note.name());
    ledger.update(|journal| {
        let path_items: Vec<String> = journal
            .inbox
            .open()
            .filter(|entry| entry.item.text.contains(&file_name))
            .map(|entry| entry.key.clone())
            .collect();
        journal.extend(path_items.into_iter().map(|key| Event::Item(ItemEvent::Closed(key))));
        Ok(())
    })?;
    let child = panes::Child {
        agent: Some(sender.sender_name()),
        session: Some(session.to_string()),
        worktree: sender.client.project.clone(),
        ..panes::Child::in_pane(pane)
    };
    super::children::record(operator, &child).map(drop)
}
