//! A session's start and end: after `/clear`, after a compaction, and in a team.

use super::hook::and_also;
use super::{Hook, messages, prompt};
use crate::flow::arrive::{NOTE_ROOM, Summons};
use crate::flow::{resume, takeover};
use crate::host::{env, faults, file, paths, registry};
use crate::ledger::{Event, Ledger, prune};
use crate::note::Note;
use crate::rules::advice::AdviceEvent;
use crate::rules::heritage::HeritageEvent;
use crate::rules::turn::TurnEvent;
use crate::text::shell_word;
use crate::wire::input::{Cause, HookEvent};
use crate::wire::reply::Reply;
use anyhow::Result;
use std::io::Write;

pub fn handle(hook: &Hook) -> Result<Reply> {
    match hook.input.hook_event_name {
        _ if hook.in_subagent() => Ok(Reply::default()),
        HookEvent::UserPromptSubmit => prompt::handle(hook),
        HookEvent::SessionStart => start(hook),

        HookEvent::SessionEnd => {
            if hook.input.reason == Cause::Clear {
                hook.record_sitting();
            }
            hook.update(|journal, _| journal.push(Event::Turn(TurnEvent::Ended)))
        }
        _ => Ok(Reply::default()),
    }
}

fn start(hook: &Hook) -> Result<Reply> {
    let (place, cause) = (&hook.place, hook.input.source);
    faults::tolerate("environment", export_path());
    // Read before this session is recorded as the client's.
    let cleared = (cause == Cause::Clear)
        .then(|| registry::sitting(&place.paths, env::client_pid(), &place.project))
        .flatten()
        .filter(|sitting| sitting.session != hook.ledger.session);
    let stale = (cause == Cause::Compact).then(|| hook.reading().filter(|reading| !reading.compacted));
    let mut reply =
        hook.update(|journal, _| {
            journal.push(stale.map_or(Event::Turn(TurnEvent::Opened), |stale| {
                Event::Advice(AdviceEvent::Compacted { stale })
            }));
            // The client's environment keeps the launch token for all of its later sessions.
            if cause != Cause::Startup && env::var(env::TOKEN).is_some() {
                journal.push(Event::Heritage(HeritageEvent::TokenSpent));
            }
        })?;
    match cause {
        Cause::Startup => drop(faults::tolerate("prune", prune::idle_state(&place.paths))),
        Cause::Resume | Cause::Clear => hook.record_sitting(),
        Cause::Compact | Cause::Other => {}
    }
    if let Some(before) = cleared {
        and_also(&mut reply, "clear", after_clear(hook, &Ledger::of(&place.paths, &before.session)));
    }
    and_also(&mut reply, "briefing", briefing(hook));
    Ok(reply)
}

/// Lets the Bash tool find `handoff` by the bare name that the permission rules allow.
fn export_path() -> Result<()> {
    let Some(path) = env::path("CLAUDE_ENV_FILE") else { return Ok(()) };
    let folder = shell_word(&paths::executables_folder()?.to_string_lossy());
    // A client started from the Bash tool must not answer this session's token.
    Ok(writeln!(
        file::options().append(true).create(true).open(path)?,
        "export PATH={folder}:\"$PATH\"\nunset {}",
        env::TOKEN
    )?)
}

fn after_clear(hook: &Hook, before: &Ledger) -> Result<Reply> {
    let old = before.read()?;
    if old.last_event.is_none() || old.succession.successor().is_some() {
        return Ok(Reply::default());
    }
    old.alias.clone().map_or(Ok(()), |alias| hook.ledger.push(&Event::Alias(alias)))?;
    // A conversation that had no part in any handoff has no work to give up, and can be resumed as it was.
    if old.succession.notes.is_empty() && old.heritage.note.is_none() && old.inbox.all().is_empty() {
        takeover::adopt(&hook.place, before)?;
    } else {
        takeover::take_over(&hook.place, before)?;
    }
    let saved = old.succession.notes.last().filter(|_| old.succession.note_is_fresh);
    // Removed since the save, it is no longer wanted.
    let Some(note) = saved.and_then(|saved| Note::read(&saved.path).ok()) else {
        return hook.update(messages::announce_inherited);
    };
    Ok(Reply {
        to_user: vec![format!(
            "handoff: loaded the note {}. Say \"continue\" to go on from it.",
            note.path.display()
        )],
        to_model: vec![resume::resume(&hook.place, note, resume::Take::IfFree)?.within(NOTE_ROOM)],
        ..Reply::default()
    })
}

/// The forms that a team's session must know. A compaction may have dropped its open items too.
fn briefing(hook: &Hook) -> Result<Reply> {
    if let Some(summons) = Summons::pending(&hook.place, &hook.ledger.read()?) {
        summons.take_identity(&hook.place)?;
    }
    let state = hook.ledger.read()?;
    let mut to_model = Vec::from_iter(state.seat().briefing(&state.sender_name()));
    let open: Vec<&str> = state.inbox.open().map(|entry| entry.key.as_str()).collect();
    if hook.input.source == Cause::Compact && !open.is_empty() {
        to_model
            .push(format!("handoff: still open: {}. `handoff item show ID` prints one.", open.join(", ")));
    }
    Ok(Reply { to_model, ..Reply::default() })
}
