//! A prompt: from the user, a peer or a task; or a successor's first.

use super::hook::take_notice;
use super::{Hook, background, messages, suggest};
use crate::flow::arrive::{self, NOTE_ROOM, Summons};
use crate::flow::{resume, takeover};
use crate::host::faults;
use crate::ledger::{Event, Journal, State};
use crate::note::compose::note_in_prompt;
use crate::rules::advice::Moment;
use crate::rules::client::Client;
use crate::rules::turn::{Activity, TurnEvent};
use crate::text::fingerprint;
use crate::wire::prompt::Prompt;
use crate::wire::reply::Reply;
use anyhow::Result;

/// How many ancestors each prompt looks at for a late item. A save looks at all of them.
const NEAR_ANCESTORS: usize = 2;

pub fn handle(hook: &Hook) -> Result<Reply> {
    let (place, prompt) = (&hook.place, Prompt::of(&hook.input.prompt));
    let mut reply = hook.update(|journal, reply| record(hook, &prompt, journal, reply))?;
    let state = hook.ledger.read()?;
    if state.succession.successor().is_some() {
        faults::tolerate("retired", retired(hook, &mut reply));
    } else if let Some(summons) = Summons::pending(place, &state) {
        reply.absorb(summons.answer(place)?);
    } else if prompt == Prompt::Typed {
        reply.to_model.extend(faults::tolerate("resume", pasted_prompt(hook, &state)).flatten());
    }
    faults::tolerate("items", takeover::collect(place, &state, NEAR_ANCESTORS));

    let reading = hook.reading();
    let already_reminded = reply.to_model.iter().any(|said| said.contains("`Ready:`"));
    let closing = hook.update(|journal, reply| {
        rename(hook, journal, reply);
        if let Some(notice) = take_notice(journal) {
            reply.to_model.push(notice.clone());
            reply.to_user.push(notice);
        }
        messages::announce_inherited(journal, reply);
        if !journal.team.holders.is_empty() && !journal.succession.is_under_way() && !already_reminded {
            reply.to_model.push(resume::release_reminder(journal));
        }
        // `/handoff` itself is the answer to any suggestion.
        if hook.input.prompt.split_whitespace().next() != Some("/handoff") {
            suggest::advise(
                hook,
                journal,
                reading,
                if is_typed(hook, &prompt, journal) { Moment::TypedPrompt } else { Moment::Working },
                reply,
            );
        }
    });
    reply.absorb(faults::tolerate("prompt", closing).unwrap_or_default());
    Ok(reply)
}

fn is_typed(hook: &Hook, prompt: &Prompt, state: &State) -> bool {
    let text = &hook.input.prompt;
    *prompt == Prompt::Typed
        && text.trim() != "/clear"
        && !state
            .turn
            .jobs
            .iter()
            .any(|job| job.prompt.as_ref().is_some_and(|scheduled| *scheduled == fingerprint(text)))
}

fn record(hook: &Hook, prompt: &Prompt, journal: &mut Journal, reply: &mut Reply) {
    if is_typed(hook, prompt, journal) {
        journal.push(Event::Turn(TurnEvent::Typed));
    } else if journal.turn.activity != Activity::Working {
        journal.push(Event::Turn(TurnEvent::Woken));
    }
    match prompt {
        Prompt::Peers(peers) => peers.iter().for_each(|message| messages::arrived(journal, message, reply)),
        Prompt::TasksEnded(ends) => background::settle(journal, |task| {
            ends.iter().find(|end| end.task == task).map(|end| end.succeeded)
        }),
        Prompt::Typed | Prompt::Notice => {}
    }
}

/// An old session that stayed open passes on what reaches it, unless its successor has died.
fn retired(hook: &Hook, reply: &mut Reply) -> Result<()> {
    if faults::tolerate("reclaim", takeover::reclaim_from_the_dead(&hook.place)) == Some(true) {
        return Ok(());
    }
    let (owner, state) = takeover::owner(&hook.place.paths, &hook.ledger)?;
    let name = state.client.name.map(|name| format!(" ({name})")).unwrap_or_default();
    reply.to_model.push(format!(
        "handoff: this session is retired. Session {}{name} has the work and all open items. Do none of it here; point the user there. \
         They can close this pane, or have you run `handoff resume --take` to take the work back.",
        owner.session
    ));
    takeover::pass_items(&hook.ledger, &owner).map(drop)
}

/// The prompt that `save` printed, pasted by hand, asks for the note as `resume` would.
fn pasted_prompt(hook: &Hook, state: &State) -> Result<Option<String>> {
    let named = note_in_prompt(&hook.input.prompt)
        .filter(|_| state.heritage.note.is_none() && state.succession.notes.is_empty());
    let Some(Ok(note)) = named.map(|path| hook.place.note(&path.to_string_lossy())) else { return Ok(None) };
    Ok(Some(resume::resume_newest(&hook.place, note, false)?.within(NOTE_ROOM)))
}

fn rename(hook: &Hook, journal: &mut Journal, reply: &mut Reply) {
    let Some(alias) = arrive::wanted_name(&hook.place, journal) else { return };
    let title =
        if journal.succession.successor().is_some() { alias.temporary.clone() } else { alias.plain.clone() };
    journal.push(Event::Alias(alias));
    journal.push(Event::Client(Box::new(Client { name: Some(title.clone()), ..journal.client.clone() })));
    reply.title = Some(title);
}
