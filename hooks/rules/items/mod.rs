//! Items: what senders ask of or report to the user, and when each is closed.

pub mod answer;
pub mod message;

use answer::{Answer, answer_to};
use message::{Kind, names_id, reaches};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuestionState {
    #[default]
    Open,
    /// Settled, and not yet sent.
    Answered,
    Sent,
    /// Passed to another session.
    Moved,
}

impl QuestionState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Answered => "answered",
            Self::Sent => "sent",
            Self::Moved => "moved",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    /// The sender's own number.
    pub number: u32,
    pub state: QuestionState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// What is left of a half-answered question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsettled: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_to: Option<String>,
}

impl Question {
    pub fn is_done(&self) -> bool {
        matches!(self.state, QuestionState::Sent | QuestionState::Moved)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Item {
    pub id: String,
    /// The sender's registered name, which may carry a suffix that the id lacks.
    pub sender: String,
    /// The sender's socket, to which an answer may be addressed in place of its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    pub text: String,
    /// Empty for a report.
    pub questions: Vec<Question>,
    pub closed: bool,
    /// A reply to the user has named it.
    pub shown: bool,
    pub user_owes_reply: bool,
}

impl Item {
    pub fn new(id: String, sender: String, text: String) -> Self {
        let numbers = match message::kind(&text) {
            Kind::Report => Vec::new(),
            Kind::Plain => vec![1],
            Kind::Numbered(numbers) => numbers,
        };
        let questions =
            numbers.into_iter().map(|number| Question { number, ..Question::default() }).collect();
        Self { id, sender, text, questions, ..Self::default() }
    }

    pub fn is_report(&self) -> bool {
        self.questions.is_empty()
    }

    pub fn first_line(&self) -> &str {
        self.text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default()
    }

    /// The numbers of the questions that keep it open.
    pub fn unanswered(&self) -> Vec<u32> {
        self.questions.iter().filter(|question| !question.is_done()).map(|question| question.number).collect()
    }

    /// The questions as `answer` leaves them; those it does not touch are left out.
    pub fn answered_by(&self, answer: &Answer) -> Vec<Question> {
        let is_plain = message::kind(&self.text) == Kind::Plain;
        let holds_back = answer.rest_open || !answer.open.is_empty();
        let update = |question: &Question| {
            let kept = question.clone();
            if answer.open.contains(&question.number) || (self.questions.len() == 1 && holds_back) {
                return question.is_done().then_some(Question { state: QuestionState::Open, ..kept });
            }
            let whole = Some(&answer.text).filter(|text| is_plain && !text.is_empty());
            let text = answer.entries.get(&question.number).filter(|_| !is_plain).or(whole)?;
            Some(Question { state: QuestionState::Sent, answer: Some(text.clone()), unsettled: None, ..kept })
        };
        self.questions.iter().filter_map(update).collect()
    }
}

/// An item in one session's inbox.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The id; for a reused id, `id~2` and so on.
    pub key: String,
    pub item: Item,
    /// Another session has it now.
    pub passed: bool,
    /// It came from another session's ledger, and the model has not been told yet.
    pub unannounced: bool,
    /// It came already closed, and so is no close of this session.
    inherited_closed: bool,
}

impl Entry {
    pub fn is_open(&self) -> bool {
        !self.item.closed && !self.passed
    }

    /// Answered without the user, who has not heard of it yet.
    pub fn is_unshown(&self) -> bool {
        self.item.closed && !self.item.shown && !self.passed
    }

    pub fn is_reused(&self) -> bool {
        self.key != self.item.id
    }

    pub fn state_name(&self) -> &'static str {
        match (self.passed, self.item.closed, self.item.shown) {
            (true, ..) => "passed",
            (_, false, _) => "open",
            (_, true, false) => "unshown",
            (_, true, true) => "closed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemEvent {
    Arrived(Item),
    /// From a predecessor, as it stood there.
    Inherited(Item),
    Updated {
        key: String,
        questions: Vec<Question>,
    },
    Owed {
        key: String,
        owed: bool,
    },
    Shown(String),
    Closed(String),
    Reopened(String),
    Passed(String),
    /// The model has been told of every inherited item.
    Announced,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inbox {
    entries: Vec<Entry>,
    by_key: HashMap<String, usize>,
}

impl Inbox {
    pub fn apply(&mut self, event: ItemEvent) {
        match event {
            ItemEvent::Arrived(item) => self.admit(item, false),
            ItemEvent::Announced => {
                for entry in &mut self.entries {
                    entry.unannounced = false;
                }
            }
            ItemEvent::Inherited(item) => match self.twin(&item).map(|entry| self.by_key[&entry.key]) {
                // It went to a successor and has come back.
                Some(at) if self.entries[at].passed => {
                    let entry = &mut self.entries[at];
                    (entry.item, entry.passed, entry.unannounced) = (item, false, true);
                }
                _ => self.admit(item, true),
            },
            ItemEvent::Updated { key, questions } => self.change(&key, |entry| {
                let item = &mut entry.item;
                for new in questions {
                    if let Some(old) = item.questions.iter_mut().find(|old| old.number == new.number) {
                        *old = new;
                    }
                }
                item.closed = !item.is_report() && item.questions.iter().all(Question::is_done);
            }),
            ItemEvent::Owed { key, owed } => self.change(&key, |entry| entry.item.user_owes_reply = owed),
            ItemEvent::Shown(key) => self.change(&key, |entry| {
                entry.item.shown = true;
                entry.item.closed |= entry.item.is_report();
            }),
            ItemEvent::Closed(key) => self.change(&key, |entry| entry.item.closed = true),
            ItemEvent::Reopened(key) => self.change(&key, |entry| {
                entry.item.closed = false;
                entry.item.shown &= !entry.item.is_report();
                if entry.item.unanswered().is_empty() {
                    for question in &mut entry.item.questions {
                        question.state = QuestionState::Open;
                    }
                }
            }),
            ItemEvent::Passed(key) => self.change(&key, |entry| entry.passed = true),
        }
    }

    fn admit(&mut self, item: Item, unannounced: bool) {
        if self.twin(&item).is_some() {
            return;
        }
        let key = Self::key(&item.id, self.with_id(&item.id).count() + 1);
        self.by_key.insert(key.clone(), self.entries.len());
        self.entries.push(Entry { key, inherited_closed: item.closed, item, passed: false, unannounced });
    }

    fn change(&mut self, key: &str, change: impl FnOnce(&mut Entry)) {
        if let Some(&at) = self.by_key.get(key) {
            change(&mut self.entries[at]);
        }
    }

    fn key(id: &str, nth: usize) -> String {
        if nth == 1 { id.to_owned() } else { format!("{id}~{nth}") }
    }

    fn with_id(&self, id: &str) -> impl Iterator<Item = &Entry> {
        (1..).map_while(move |nth| self.get(&Self::key(id, nth)))
    }

    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.by_key.get(key).map(|&at| &self.entries[at])
    }

    /// The entry with the same id and text.
    pub fn twin(&self, item: &Item) -> Option<&Entry> {
        self.with_id(&item.id).find(|entry| entry.item.text.trim() == item.text.trim())
    }

    pub fn all(&self) -> &[Entry] {
        &self.entries
    }

    pub fn open(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_open())
    }

    pub fn unshown(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_unshown())
    }

    /// What a successor must have: the open and the unshown.
    pub fn outstanding(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.is_open() || entry.is_unshown())
    }

    /// The items that a reply to the user shows for the first time.
    pub fn shown_by(&self, reply: &str) -> Vec<String> {
        let first_time =
            |entry: &&Entry| !entry.item.shown && !entry.passed && names_id(reply, &entry.item.id);
        self.entries.iter().filter(first_time).map(|entry| entry.key.clone()).collect()
    }

    /// The key of each open item that `message` speaks to, with its questions as they then stand.
    /// `to` are the recipient's name and its address as given.
    pub fn answered_by(&self, to: &[&str], message: &str) -> Vec<(String, Vec<Question>)> {
        let is_recipients = |item: &Item| {
            to.iter().any(|&to| reaches(to, &item.id, &item.sender) || item.address.as_deref() == Some(to))
        };
        let named: Vec<&Entry> = self
            .entries
            .iter()
            .filter(|entry| is_recipients(&entry.item) && names_id(message, &entry.item.id))
            .collect();
        let ids: Vec<&str> = named.iter().map(|entry| entry.item.id.as_str()).collect();
        let mut open: Vec<&Entry> =
            named.iter().copied().filter(|entry| entry.is_open() && !entry.item.is_report()).collect();
        // Of two open items with one id, a message answers the older.
        let mut seen = HashSet::new();
        open.retain(|entry| seen.insert(&entry.item.id));
        let answered = |entry: &&Entry| {
            Some((entry.key.clone(), entry.item.answered_by(&answer_to(message, &entry.item.id, &ids)?)))
        };
        open.iter().filter_map(answered).collect()
    }

    pub fn closes(&self) -> usize {
        self.entries.iter().filter(|entry| entry.item.closed && !entry.inherited_closed).count()
    }
}
