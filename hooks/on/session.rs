//! A session's start and end: after `/clear`, after a compaction, and in a team.

use super::{Hook, messages, prompt};
use crate::flow::arrive::{NOTE_ROOM, Summons};
use crate::flow::{resume, takeover};
use crate::host::{env, faults, file, paths, registry};
use crate::ledger::{Event, Ledger, State, prune};
use crate::note::Note;
use crate::rules::advice::AdviceEvent;
use crate::rules::heritage::HeritageEvent;
use crate::rules::turn::TurnEvent;
use crate::text::shell_word;
use crate::wire::input::HookEvent;
use crate::wire::reply::Reply;
use anyhow::Result;
use std::io::Write;

pub fn handle(hook: &Hook) -> Result<Reply> {
    match hook.input.hook_event_name {
        _ if hook.in_subagent() => Ok(Reply::default()),
        HookEvent::UserPromptSubmit => prompt::handle(hook),
        HookEvent::SessionStart => start(hook),
        HookEvent::PostCompact => compacted(hook),
        HookEvent::SessionEnd => {
            if hook.input.reason == "clear" {
                hook.record_sitting();
            }
            hook.update(|journal, _| journal.push(Event::Turn(TurnEvent::Ended)))
        }
        _ => Ok(Reply::default()),
    }
}

fn start(hook: &Hook) -> Result<Reply> {
    let (place, source) = (&hook.place, hook.input.source.as_str());
    faults::tolerate("environment", export_path());
    // Read before this session is recorded as the client's.
    let cleared = registry::sitting(&place.paths, env::client_pid(), &place.project)
        .filter(|sitting| source == "clear" && sitting.session != hook.ledger.session);
    let mut reply = if source == "compact" {
        compacted(hook)?
    } else {
        hook.update(|journal, _| {
            journal.push(Event::Turn(TurnEvent::Opened));
            // The client's environment keeps the launch token for all of its later sessions.
            if source != "startup" && env::var(env::TOKEN).is_some() {
                journal.push(Event::Heritage(HeritageEvent::TokenSpent));
            }
        })?
    };
    if source == "resume" || (source == "clear" && env::client_pid().is_none()) {
        hook.record_sitting();
    }
    if let Some(summons) = Summons::pending(place, &hook.ledger.read()?) {
        summons.take_identity(place)?;
    }
    if let Some(before) = cleared {
        reply.absorb(
            faults::tolerate("clear", after_clear(hook, &Ledger::of(&place.paths, &before.session)))
                .unwrap_or_default(),
        );
    }
    if source == "startup" {
        faults::tolerate("prune", prune::daily(&place.paths));
    }
    reply.to_model.splice(..0, briefing(&hook.ledger.read()?, source == "compact"));
    Ok(reply)
}

fn compacted(hook: &Hook) -> Result<Reply> {
    let stale = hook.reading().filter(|reading| !reading.compacted);
    hook.update(|journal, _| journal.push(Event::Advice(AdviceEvent::Compacted { stale })))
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
    takeover::take_over(&hook.place, before)?;
    let Some(saved) = old.succession.notes.last().filter(|_| old.succession.note_is_fresh) else {
        return hook.update(messages::announce_inherited);
    };
    // Removed since the save, it is no longer wanted.
    let Ok(note) = Note::read(&saved.path) else { return hook.update(messages::announce_inherited) };
    Ok(Reply {
        to_user: vec![format!(
            "handoff: loaded the note {}. Say \"continue\" to go on from it.",
            note.path.display()
        )],
        to_model: vec![resume::resume(&hook.place, note, false)?.within(NOTE_ROOM)],
        ..Reply::default()
    })
}

/// The forms that a team's session must know. A compaction may have dropped its open items too.
fn briefing(state: &State, after_compaction: bool) -> Vec<String> {
    let mut lines = Vec::from_iter(state.seat().briefing(&state.sender_name()));
    let open: Vec<&str> = state.inbox.open().map(|entry| entry.key.as_str()).collect();
    if after_compaction && !open.is_empty() {
        lines.push(format!("handoff: still open: {}. `handoff item show ID` prints one.", open.join(", ")));
    }
    lines
}
