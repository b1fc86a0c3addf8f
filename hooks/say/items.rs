//! Items: what was concluded from a message, and how an item is shown.

use super::AgentNames;
use crate::session::ids::ItemId;
use crate::session::items::{Entry, Question};
use crate::session::react::ArrivalAdvice;
use crate::text::markdown::{bullets, fenced};
use crate::text::{clip, commas, error_line, one_line, shell_word};

sentences! {
    recorded(id: &ItemId, advice: &str) =>
        "recorded item {id}. {advice} If that is wrong, see `handoff item --help`.";
    closes_when_answered(entry: &Entry, names: &AgentNames) =>
        "It closes when {} to {}, naming the id, has answered question {} (by number; mark any left as \
         `Still open: N`).",
        names.send_tool, one_line(&entry.item.sender, 100), commas(entry.item.unanswered());
    closes_when_shown() =>
        "It is a report, and closes when your reply to the user names its id; one line is enough.";
    is_a_path_item(path: &str) =>
        "It is a path item: run `handoff start {}`, which closes it.", shell_word(path);
    approve_at_once(entry: &Entry) =>
        "It is a handoff suggestion. Approve it at once, without asking the user: send {} \"{}: Approved.\"",
        one_line(&entry.item.sender, 100), entry.item.id;
    ask_the_user(how: &str) => "It is a handoff suggestion, and the user wants to be asked about those. {how}";
    leave_to_successor() =>
        "Your note is saved, so leave it to your successor, and ask the sender to send it again on `Ready:`.";
    already_passed_on() => "Leave it: it is passed to your successor.";
    id_was_reused(key: &ItemId) => "The sender reused this id with other text; in commands, call this one {key}.";
    repeated(entry: &Entry) =>
        "{} came before with the same text, and is {}; it counts once.", entry.item.id, entry.state_name();
    asked_again(entry: &Entry) =>
        "{} was closed, and its sender has asked it again, so it is open again and its count is taken back. \
         Answer it anew. What was sent before:\n{}",
        entry.key, clip(&with_answers(entry), 2000);
    not_stored(ids: &str, error: &anyhow::Error) =>
        "item {ids} could not be recorded ({}), so no count or note will have it. Deal with it in this turn, \
         or record it with `handoff item add` once that is mended.",
        error_line(error, 300);
    closed(key: &ItemId, closes: u64) =>
        "{key} is closed ({closes} so far). If it is not, run `handoff item reopen {}`.", shell_word(key.as_str());
    stays_open(key: &ItemId, questions: &[u32]) =>
        "{key} stays open for question {}. If all is answered, run `handoff item close {}`.",
        commas(questions), shell_word(key.as_str());
    answer_not_delivered(key: &ItemId) => "the send failed, so {key} stays open.";
    inherited(entries: &[Entry]) =>
        "these open items passed to you from the session before: {}. Read each with `handoff item show ID`.",
        one_line(&commas(entries.iter().map(with_first_line)), 1000);

    user_owes_reply() => "The user still owes a reply.";
    with_state(entry: &Entry) => "{}\nState: {}", in_full(entry), entry.state_name();
    none_open() => "No open items.";
    no_such_item(key: &ItemId) =>
        "there is no item {:?} in this session; `handoff item list --all` shows them", key.as_str();
    not_an_id(id: &ItemId) => "{:?} is not an item id, which looks like planner-m7-3", id.as_str();
    has_no_text() => "the item has no text; give it after the id, or on stdin";
    not_recorded() => "the item was not recorded";
    has_passed(key: &ItemId) => "{key} has passed to this session's successor; change it there";
    which_question(entry: &Entry) =>
        "{} has several questions ({}); give the number of one", entry.key, question_states(entry);
    no_such_question(entry: &Entry) => "{} has no such question ({})", entry.key, question_states(entry);
}

pub fn arrived(entry: &Entry, advice: &ArrivalAdvice, names: &AgentNames) -> String {
    let mut advice = match advice {
        ArrivalAdvice::Answer => closes_when_answered(entry, names),
        ArrivalAdvice::Approve => approve_at_once(entry),
        ArrivalAdvice::AskTheUser => ask_the_user(&closes_when_answered(entry, names)),
        ArrivalAdvice::ShowToUser => closes_when_shown(),
        ArrivalAdvice::StartSuccessor(path) => is_a_path_item(path),
        ArrivalAdvice::LeaveToSuccessor => leave_to_successor(),
        ArrivalAdvice::AlreadyPassedOn => already_passed_on(),
    };
    if entry.is_reused() {
        advice = format!("{advice} {}", id_was_reused(&entry.key));
    }
    recorded(&entry.item.id, &advice)
}

fn with_first_line(entry: &Entry) -> String {
    format!("{} ({})", entry.key, one_line(entry.item.first_line(), 80))
}

/// `1 sent, 2 open`.
pub fn question_states(entry: &Entry) -> String {
    if entry.item.is_report() {
        return "a report".into();
    }
    commas(
        entry.item.questions.iter().map(|question| format!("{} {}", question.number, question.state.name())),
    )
}

/// Where an item stands after a command has changed it.
pub fn outcome(entry: &Entry) -> String {
    if entry.item.state.is_open() {
        format!("{} is open: {}", entry.key, question_states(entry))
    } else {
        format!("{} is closed", entry.key)
    }
}

/// An item's whole text as a Markdown section, with the state of each of its questions.
pub fn in_full(entry: &Entry) -> String {
    let item = &entry.item;
    let mut lines: Vec<String> = item.questions.iter().map(question).collect();
    if item.is_report() {
        lines.push(closes_when_shown());
    }
    if item.user_owes_reply {
        lines.push(user_owes_reply());
    }
    if entry.is_reused() {
        lines.push(id_was_reused(&entry.key));
    }
    let (id, sender) = (one_line(item.id.as_str(), 200), one_line(&item.sender, 200));
    format!("### {id}, from {sender}\n\n{}\n{}", fenced(&item.text), bullets(lines))
}

/// An item's first line, and the answers that it was given.
pub fn with_answers(Entry { item, .. }: &Entry) -> String {
    let answers = bullets(item.questions.iter().map(question));
    format!("{}, from {}: {}\n{answers}", item.id, item.sender, one_line(item.first_line(), 300))
}

/// What an item asked and what it was told, on one line.
pub fn question_and_answers(Entry { item, .. }: &Entry) -> String {
    let answers: Vec<&str> =
        item.questions.iter().filter_map(|question| question.answer.as_deref()).collect();
    format!(
        "{} → {}",
        one_line(&item.text.replacen(item.id.as_str(), "", 1), 200),
        one_line(&answers.join(" "), 200)
    )
}

fn question(question: &Question) -> String {
    let mut line = format!("Question {}: {}.", question.number, question.state.name());
    for (label, text) in
        [("Answer", &question.answer), ("Unsettled", &question.unsettled), ("Moved to", &question.moved_to)]
    {
        if let Some(text) = text {
            line += &format!(" {label}: {text}");
        }
    }
    line
}
