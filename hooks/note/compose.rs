//! Writes a whole note: the author's text, and every fact that the tool can know.

use super::decisions::labelled;
use super::document::{DIVIDER, TOOL_SECTIONS};
use super::front::Front;
use super::secrets::redact;
use crate::ledger::State;
use crate::markdown::{bullets, fenced, list, under_headings};
use crate::rules::heritage::Decision;
use crate::rules::items::{Entry, Question};
use crate::rules::role::Role;
use crate::text::one_line;
use std::path::Path;

/// The words by which a pasted prompt is known for a request to resume.
const PROMPT_MARK: &str = "handoff note";

/// Starts a line under Team that the successor must tell the user of.
pub const FAILED_HANDOFF: &str = "Failed handoff";

pub struct Facts<'a> {
    pub front: Front,
    pub state: &'a State,
    pub decisions: Vec<Decision>,

    /// Each live planner of an operator's team, with its kind.
    pub planners: Vec<String>,
    pub own_pane: Option<String>,
    pub panes: Vec<String>,
    pub jobs: Vec<String>,
    pub uncommitted: Vec<String>,
}

impl Facts<'_> {
    pub fn note(&self, authored: &str, path: &Path) -> String {
        let state = self.state;
        let session = self.front.session.iter().map(|session| {
            format!("Written by session {session}; `handoff recall WORDS` searches what was said there.\n")
        });
        let bodies: [String; TOOL_SECTIONS.len()] = [
            bullets(self.decisions.iter().map(labelled)),
            state.inbox.open().map(item).collect::<Vec<_>>().join("\n"),
            bullets(state.inbox.unshown().map(unshown)),
            bullets(state.tally.posts().map(ToString::to_string)),
            bullets(self.team()),
            bullets(&self.panes),
            bullets(&self.jobs),
            list(
                self.uncommitted.iter().map(|line| format!("`{}`", one_line(line, 300))),
                50,
                "see `git status`",
            ),
            [fenced(&prompt(&self.front, state, path))]
                .into_iter()
                .chain(session)
                .collect::<Vec<_>>()
                .join("\n"),
        ];
        format!(
            "{}\n{authored}\n\n{DIVIDER}\n{}",
            self.front.render(),
            redact(&under_headings(TOOL_SECTIONS.into_iter().zip(bodies)))
        )
    }

    fn team(&self) -> Vec<String> {
        let (state, seat) = (self.state, self.state.seat());
        if seat.role == Role::Solo {
            return Vec::new();
        }
        let name = one_line(&state.sender_name(), 200);
        let mut lines =
            vec![format!("Written by {name}, in {}.", self.own_pane.as_deref().unwrap_or("no tab or pane"))];
        lines.push(format!(
            "Milestone: {}",
            one_line(self.front.milestone.as_deref().unwrap_or(&seat.slug), 200)
        ));
        lines.extend(self.front.next_item.map(|number| format!("Next item id: {name}-{number}")));
        lines.extend((seat.role == Role::Planner).then(|| format!("Kind: {}", planner_kind(seat.initial))));
        lines.extend(
            state
                .team
                .held
                .then(|| "Holding: the operator said `Hold:`, and has not yet said `Ready:`.".to_owned()),
        );
        lines.extend(self.planners.iter().map(|planner| format!("Planner: {planner}")));
        if seat.role == Role::Operator {
            lines.push(format!(
                "Holding: {}",
                if state.team.holders.is_empty() { "nobody".into() } else { state.team.describe_holders() }
            ));
        }
        lines.extend(state.team.failures.iter().map(|failure| {
            format!("{FAILED_HANDOFF} of {}: {}", failure.sender, one_line(&failure.error, 400))
        }));
        lines
    }
}

pub fn planner_kind(initial: bool) -> &'static str {
    if initial { "initial" } else { "follow-up" }
}

/// The next session's first prompt. It ends with the note, which the client attaches.
pub fn prompt(front: &Front, state: &State, path: &Path) -> String {
    let seat = state.seat();
    let mut words = Vec::new();
    words.extend(front.openspec.as_ref().map(|change| format!("/opsx:apply {change}")));
    if seat.role != Role::Solo {
        let name = state.sender_name();
        words.push(format!("You are {name}, the {} of team {}.", seat.role, seat.slug));
        let milestone = front.milestone.as_deref().unwrap_or(&seat.slug);
        words.extend(front.next_item.map(|number| {
            format!("The milestone is {milestone}, and your next item id is {name}-{number}.")
        }));
    }
    let path = path.to_string_lossy();
    let quote = if path.contains(char::is_whitespace) { "\"" } else { "" };
    words.push(format!("Continue the work from this {PROMPT_MARK}: @{quote}{path}{quote}"));
    words.join(" ")
}

/// The note that a prompt of that form names.
pub fn note_in_prompt(prompt: &str) -> Option<&Path> {
    let (_, path) = prompt.split_once(&format!("{PROMPT_MARK}: @"))?;
    Some(Path::new(path.lines().next()?.trim().trim_matches('"')))
}

/// An item in full, with where each of its questions stands.
pub fn item(entry: &Entry) -> String {
    let item = &entry.item;
    let mut lines: Vec<String> = item.questions.iter().map(question).collect();
    lines.extend(
        item.is_report().then(|| "A report: it closes when a reply to the user names its id.".to_owned()),
    );
    lines.extend(item.user_owes_reply.then(|| "The user still owes a reply.".to_owned()));
    lines.extend(
        entry
            .is_reused()
            .then(|| format!("The sender reused this id; in commands, call this one {}.", entry.key)),
    );
    format!(
        "### {}, from {}\n\n{}\n{}",
        one_line(&item.id, 200),
        one_line(&item.sender, 200),
        fenced(&item.text),
        bullets(lines)
    )
}

fn question(question: &Question) -> String {
    let details =
        [("Answer", &question.answer), ("Unsettled", &question.unsettled), ("Moved to", &question.moved_to)];
    let details: String = details
        .iter()
        .filter_map(|(label, text)| Some([" ", label, ": ", text.as_ref()?].concat()))
        .collect();
    format!("Question {}: {}.{details}", question.number, question.state.name())
}

fn unshown(entry: &Entry) -> String {
    let item = &entry.item;
    format!(
        "{}, from {}: {}\n{}",
        item.id,
        item.sender,
        one_line(item.first_line(), 300),
        bullets(item.questions.iter().map(question))
    )
}
