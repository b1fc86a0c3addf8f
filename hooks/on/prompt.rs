//! A prompt: from the user, a peer or a task; or a successor's first.

use super::hook::{and_also, take_notice};
use super::{Hook, background, messages, suggest};
use crate::flow::arrive::{self, NOTE_ROOM, Summons};
use crate::flow::{resume, takeover};
use crate::host::faults;
use crate::ledger::{Event, Journal, State};
use crate::note::compose::note_in_prompt;
use crate::rules::advice::Moment;
use crate::rules::client::Client;
use crate::rules::turn::TurnEvent;
use crate::text::fingerprint;
use crate::wire::prompt::Prompt;
use crate::wire::reply::Reply;
use anyhow::Result;

/// How many ancestors each prompt looks at for a late item. A save looks at all of them.
const NEAR_ANCESTORS: usize = 2;

pub fn handle(hook: &Hook) -> Result<Reply> {
    let prompt = Prompt::of(&hook.input.prompt);
    let (mut reply, before) = hook.update_and(|journal, reply| {
        record(hook, &prompt, journal, reply);
        State::clone(journal)
    })?;
    and_also(&mut reply, "succession", settle_ownership(hook, &prompt, &before));
    faults::tolerate("items", takeover::collect(&hook.place, &before, NEAR_ANCESTORS));
    and_also(&mut reply, "prompt", advise(hook, &prompt, &before));
    Ok(reply)
}

fn settle_ownership(hook: &Hook, prompt: &Prompt, state: &State) -> Result<Reply> {
    if let Some(summons) = Summons::pending(&hook.place, state) {
        return summons.answer(&hook.place);
    }
    let said = match (state.succession.successor(), prompt) {
        (Some(_), _) => retired(hook)?,
        (None, Prompt::Typed) => pasted_prompt(hook, state)?,
        (None, _) => None,
    };
    Ok(Reply { to_model: said.into_iter().collect(), ..Reply::default() })
}

/// `before` is the state before any takeover in this hook, whose own text has the reminders.
fn advise(hook: &Hook, prompt: &Prompt, before: &State) -> Result<Reply> {
    let reading = hook.reading();
    let moment = if is_typed(hook, prompt, before) { Moment::TypedPrompt } else { Moment::Working };
    let asks_for_handoff = hook.input.prompt.split_whitespace().next() == Some("/handoff");
    hook.update(|journal, reply| {
        rename(hook, journal, reply);
        if let Some(notice) = take_notice(journal) {
            reply.to_model.push(notice.clone());
            reply.to_user.push(notice);
        }
        messages::announce_inherited(journal, reply);
        if before.owes_release() {
            reply.to_model.push(resume::release_reminder(journal));
        }
        if asks_for_handoff {
            return;
        }
        if moment == Moment::TypedPrompt && journal.succession.is_being_prepared() {
            reply.to_model.push(
                "handoff: your handoff is under way. Take this into the note and go on, or run `handoff \
                 cancel` if the user calls it off."
                    .into(),
            );
        }
        suggest::advise(hook, journal, reading, moment, reply);
    })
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
    }
    journal.wake();
    match prompt {
        Prompt::Peers(peers) => {
            for message in peers {
                messages::arrived(journal, message, reply);
            }
        }
        Prompt::TasksEnded(ends) => background::settle(journal, |task| {
            ends.iter().find(|end| end.task == task).map(|end| end.succeeded)
        }),
        Prompt::Typed | Prompt::Notice => {}
    }
}

/// An old session that stayed open passes on what reaches it, unless its successor has died.
fn retired(hook: &Hook) -> Result<Option<String>> {
    if takeover::reclaim_from_the_dead(&hook.place)? {
        return Ok(None);
    }
    let (owner, state) = takeover::owner(&hook.place.paths, &hook.ledger)?;
    faults::tolerate("items", takeover::pass_items(&hook.ledger, &owner));
    let name = state.client.name.map(|name| format!(" ({name})")).unwrap_or_default();
    Ok(Some(format!(
        "handoff: this session is retired. Session {}{name} has the work and all open items. Do none of it \
         here; point the user there. They can close this pane, or have you run `handoff resume --take` to \
         take the work back.",
        owner.session
    )))
}

/// The prompt that `save` printed, pasted by hand, asks for the note as `resume` would.
fn pasted_prompt(hook: &Hook, state: &State) -> Result<Option<String>> {
    let named = note_in_prompt(&hook.input.prompt)
        .filter(|_| state.heritage.note.is_none() && state.succession.notes.is_empty());
    let Some(Ok(note)) = named.map(|path| hook.place.note(&path.to_string_lossy())) else { return Ok(None) };
    Ok(Some(resume::resume_newest(&hook.place, note, resume::Take::IfFree)?.within(NOTE_ROOM)))
}

fn rename(hook: &Hook, journal: &mut Journal, reply: &mut Reply) {
    let Some(alias) = arrive::wanted_name(&hook.place, journal) else { return };
    let title =
        if journal.succession.successor().is_some() { alias.temporary.clone() } else { alias.plain.clone() };
    journal.push(Event::Alias(alias));
    journal.push(Event::Client(Box::new(Client { name: Some(title.clone()), ..journal.client.clone() })));
    reply.title = Some(title);
}
