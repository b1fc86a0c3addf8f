//! Records the messages that a session gets and sends, and tells the model what was concluded.

use crate::ledger::{Event, Journal};
use crate::rules::advice::AdviceEvent;
use crate::rules::items::message::{note_in_item, opening_id};
use crate::rules::items::{Entry, Item, ItemEvent};
use crate::rules::policy::CLOSE;
use crate::rules::role::{Role, answers_to};
use crate::rules::succession::{Phase, Step};
use crate::rules::team::{Signal, TeamEvent};
use crate::text::{one_line, shell_word};
use crate::wire::input::{SendInput, SendResponse};
use crate::wire::prompt::PeerMessage;
use crate::wire::reply::Reply;

pub fn arrived(journal: &mut Journal, message: &PeerMessage, reply: &mut Reply) {
    let seat = journal.seat();
    let is_from_operator = seat.role.is_sender() && answers_to(&message.name, &seat.name_of(Role::Operator));
    if let Some(signal) = Signal::of(message.body).filter(|_| is_from_operator) {
        journal.push(Event::Team(TeamEvent::Held(signal == Signal::Hold)));
        return reply.to_model.push(match signal {
            Signal::Hold => "Your operator is handing off. Keep your items, suggestions and path items to \
                             yourself until `Ready:` or `Hold ended:`, and go on with other work."
                .into(),
            Signal::Release => format!(
                "The hold is over. Send {}, in id order, every item that it lacks: those after the last id \
                 that it gives, and all that you kept.",
                seat.name_of(Role::Operator)
            ),
        });
    }
    let Some((sender, number)) = opening_id(message.body, &message.name) else { return };
    let item = Item {
        address: message.address.clone(),
        ..Item::new(format!("{sender}-{number}"), message.name.clone(), message.body.into())
    };
    if let Some(known) = journal.inbox.twin(&item) {
        return reply.to_model.push(format!(
            "handoff: {} came before with the same text, and is {}; it counts once.",
            item.id,
            known.state_name()
        ));
    }
    journal.push(Event::Item(ItemEvent::Arrived(item.clone())));
    journal.push(Event::Team(TeamEvent::ItemReceived { sender: sender.into(), number }));
    reply.to_model.extend(journal.inbox.twin(&item).map(|entry| about_arrival(journal, entry)));
}

fn about_arrival(journal: &Journal, entry: &Entry) -> String {
    let (item, id) = (&entry.item, &entry.item.id);
    let is_operator = journal.seat().role == Role::Operator;
    let next = match (&journal.succession.phase, note_in_item(&item.text).filter(|_| is_operator)) {
        (Phase::Handed(_), _) => "Leave it: it is passed to your successor.".into(),
        (Phase::Saved | Phase::Launching { .. }, _) if is_operator => "Your note is saved, so leave it to \
                                                                       your successor, and ask the sender \
                                                                       to send it again on `Ready:`."
            .into(),
        (_, Some(path)) => {
            format!("It is a path item: run `handoff start {}`, which closes it.", shell_word(path))
        }
        _ if item.is_report() => {
            "It is a report, and closes when your reply to the user names its id; one line is enough.".into()
        }
        _ => format!(
            "It closes when SendMessage to {}, naming the id, has answered question {} (by number; mark any \
             left as `Still open: N`).",
            one_line(&item.sender, 100),
            numbers(&item.unanswered())
        ),
    };
    let reuse = if entry.is_reused() {
        format!(" The sender reused this id with other text; both are kept, this one as {}.", entry.key)
    } else {
        String::new()
    };
    format!("handoff: recorded item {id}. {next}{reuse} If that is wrong, see `handoff item --help`.")
}

fn numbers(numbers: &[u32]) -> String {
    numbers.iter().map(u32::to_string).collect::<Vec<_>>().join(", ")
}

pub fn sent(journal: &mut Journal, send: &SendInput, response: &SendResponse, reply: &mut Reply) {
    let to = send.recipient(response);
    // `Ready:` names the last item, and does not answer it.
    if let Some(signal) = Signal::of(&send.message).filter(|_| journal.seat().role == Role::Operator) {
        return signalled(journal, signal, to, response.success, reply);
    }
    for (key, questions) in journal.inbox.answered_by(&[to, &send.to], &send.message) {
        if response.success && !questions.is_empty() {
            journal.push(Event::Item(ItemEvent::Updated { key: key.clone(), questions }));
        }
        let left = journal.inbox.get(&key).map(|entry| entry.item.unanswered()).unwrap_or_default();
        let word = shell_word(&key);
        reply.to_model.push(match (response.success, left.is_empty()) {
            (false, _) => format!("handoff: the send failed, so {key} stays open."),
            (true, true) => format!(
                "handoff: {key} is closed ({} so far). If it is not, run `handoff item reopen {word}`.",
                journal.count(CLOSE)
            ),
            (true, false) => format!(
                "handoff: {key} stays open for question {}. If all is answered, run `handoff item close \
                 {word}`.",
                numbers(&left)
            ),
        });
    }
    if response.success {
        own_item_sent(journal, &send.message);
    }
}

fn own_item_sent(journal: &mut Journal, message: &str) {
    let name = journal.sender_name();
    let Some((_, number)) = opening_id(message, &name).filter(|_| journal.seat().role.is_sender()) else {
        return;
    };
    if number > journal.team.sent {
        journal.push(Event::Team(TeamEvent::ItemSent(number)));
    }
    let said = message.to_lowercase();
    if journal.advice.stage().is_some() && said.contains("handoff") && said.contains("suggest") {
        journal.push(Event::Advice(AdviceEvent::Delivered { levels: Vec::new() }));
    }
}

fn signalled(journal: &mut Journal, signal: Signal, to: &str, succeeded: bool, reply: &mut Reply) {
    match (signal, succeeded) {
        (Signal::Hold, true) => {
            journal.push(Event::Team(TeamEvent::HoldSent(to.into())));
            // A hold is the first step of a handoff, even if `draft` has yet to be run.
            if !journal.succession.is_under_way() {
                journal.push(Event::Handoff(Step::Drafted { slug: None }));
            }
        }
        (Signal::Hold, false) => {
            reply.to_model.push(format!("handoff: {to} was not reached, so it does not hold."))
        }
        (Signal::Release, true) => journal.push(Event::Team(TeamEvent::ReleaseSent(to.into()))),
        (Signal::Release, false) => {
            journal.push(Event::Team(TeamEvent::ReleaseFailed(to.into())));
            reply.to_model.push(format!(
                "handoff: {to} was not reached. Look for it in ListAgents and try once more; then tell the \
                 user."
            ));
        }
    }
    if signal == Signal::Release && !journal.team.holders.is_empty() {
        reply.to_model.push(format!("handoff: still holding: {}.", journal.team.describe_holders()));
    }
}

/// Tells the model of items that another session's ledger passed to this one.
pub fn announce_inherited(journal: &mut Journal, reply: &mut Reply) {
    let late: Vec<String> = journal
        .inbox
        .open()
        .filter(|entry| entry.unannounced)
        .map(|entry| format!("{} ({})", entry.key, one_line(entry.item.first_line(), 80)))
        .collect();
    if !late.is_empty() {
        journal.push(Event::Item(ItemEvent::Announced));
        let late = one_line(&late.join(", "), 1000);
        reply.to_model.push(format!(
            "handoff: these open items passed to you from the session before: {late}. Read each with \
             `handoff item show ID`."
        ));
    }
}
