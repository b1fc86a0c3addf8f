//! `handoff item`.

use super::out::{Out, table};
use super::text_or_stdin;
use crate::flow::{Workplace, takeover};
use crate::ledger::{Event, Journal};
use crate::note::compose;
use crate::rules::items::{Entry, Inbox, Item, ItemEvent, Question, QuestionState};
use crate::text::one_line;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub const EXAMPLES: &str = "\
Examples:
  handoff item list
  handoff item answer planner-m7-3 1 'CSV'                 Settled, not yet sent
  handoff item answer planner-m7-3 2 'Keep it' --unsettled 'for how long' --owed
  handoff item move planner-m7-3 2 --to orchestrator-m7
  handoff item close planner-m7-3";

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// List the open and unshown items
    List {
        /// With the closed ones
        #[arg(long)]
        all: bool,
    },
    /// Print an item in full
    Show { id: String },
    /// Record an item that the hooks missed
    Add {
        id: String,
        /// Its full text, or - for stdin
        #[arg(default_value = "-")]
        text: String,
        /// By default, the start of the id
        #[arg(long, visible_alias = "from")]
        sender: Option<String>,
    },
    /// Record where a question stands
    Answer(Answer),
    /// Record that a question went to another session
    Move {
        id: String,
        /// By default, all that are not yet sent
        question: Option<u32>,
        #[arg(long, value_name = "SESSION")]
        to: String,
    },
    /// Close an item, which counts it
    Close { id: String },
    /// Open it again, which takes the count back
    Reopen { id: String },
}

#[derive(Debug, clap::Args)]
pub struct Answer {
    id: String,
    /// Its number; by default, the only one
    question: Option<u32>,
    /// The answer
    text: Option<String>,
    /// The sender already has this answer
    #[arg(long, conflicts_with = "unsettled")]
    sent: bool,
    /// What is still to settle; the question stays open
    #[arg(long, value_name = "TEXT")]
    unsettled: Option<String>,
    /// The user still owes a reply
    #[arg(long)]
    owed: bool,
}

impl Verb {
    pub fn only_reads(&self) -> bool {
        matches!(self, Self::List { .. } | Self::Show { .. })
    }
}

pub fn run(place: &Workplace, verb: Verb, out: &Out) -> Result<()> {
    let ledger = place.ledger()?;
    if place.inside {
        takeover::collect(place, &ledger.read()?, usize::MAX)?;
    }
    let change = |id: &str, events: &dyn Fn(&Entry) -> Result<Vec<ItemEvent>>| {
        ledger.update(|journal: &mut Journal| {
            let entry = find(&journal.inbox, id)?.clone();
            ensure!(!entry.passed, "{id} has passed to this session's successor; change it there");
            journal.extend(events(&entry)?.into_iter().map(Event::Item));
            find(&journal.inbox, id).cloned()
        })
    };
    let entry = match verb {
        Verb::List { all } => return list(&ledger.read()?.inbox, all, out),
        Verb::Show { id } => {
            let inbox = ledger.read()?.inbox;
            let entry = find(&inbox, &id)?;
            return out.report(&to_json(entry), || {
                format!("{}\nState: {}", compose::item(entry), entry.state_name())
            });
        }
        Verb::Add { id, text, sender } => {
            let prefix = id
                .rsplit_once('-')
                .filter(|(name, number)| !name.is_empty() && number.parse::<u64>().is_ok());
            let (name, _) =
                prefix.with_context(|| format!("{id:?} is not an item id, which looks like planner-m7-3"))?;
            let item = Item::new(id.clone(), sender.unwrap_or_else(|| name.into()), text_or_stdin(text)?);
            ensure!(!item.text.trim().is_empty(), "the item has no text; give it after the id, or on stdin");
            ledger.push(&Event::Item(ItemEvent::Arrived(item.clone())))?;
            ledger.read()?.inbox.twin(&item).cloned().context("the item was not recorded")?
        }
        Verb::Answer(answer) => change(&answer.id, &|entry| answer.events(entry))?,
        Verb::Move { id, question, to } => change(&id, &|entry| {
            let moved = |question: Question| Question {
                state: QuestionState::Moved,
                moved_to: Some(to.clone()),
                ..question
            };
            let questions = chosen(entry, question)?.into_iter().map(moved).collect();
            Ok(vec![ItemEvent::Updated { key: entry.key.clone(), questions }])
        })?,
        Verb::Close { id } => change(&id, &|entry| {
            let close = if entry.item.is_report() { ItemEvent::Shown } else { ItemEvent::Closed };
            Ok(vec![close(entry.key.clone())])
        })?,
        Verb::Reopen { id } => change(&id, &|entry| Ok(vec![ItemEvent::Reopened(entry.key.clone())]))?,
    };
    out.report(&to_json(&entry), || {
        format!(
            "{} is {}{}",
            entry.key,
            if entry.item.closed { "closed" } else { "open" },
            Some(questions(&entry))
                .filter(|_| entry.is_open())
                .map(|states| format!(": {states}"))
                .unwrap_or_default()
        )
    })
}

impl Answer {
    fn events(&self, entry: &Entry) -> Result<Vec<ItemEvent>> {
        // The reply stays owed while another question has something unsettled.
        let is_other_unsettled = |question: &Question| {
            question.unsettled.is_some() && self.question.is_some_and(|number| number != question.number)
        };
        let owed =
            self.owed || (entry.item.user_owes_reply && entry.item.questions.iter().any(is_other_unsettled));
        let mut events = vec![ItemEvent::Owed { key: entry.key.clone(), owed }];
        if self.owed && self.text.is_none() && self.unsettled.is_none() && !self.sent {
            return Ok(events);
        }
        let chosen = chosen(entry, self.question)?;
        ensure!(
            chosen.len() == 1,
            "{} has several questions ({}); give the number of one",
            entry.key,
            questions(entry)
        );
        let state = match (&self.unsettled, self.sent) {
            (Some(_), _) => QuestionState::Open,
            (None, true) => QuestionState::Sent,
            (None, false) => QuestionState::Answered,
        };
        let answered = |question: Question| Question {
            state,
            answer: self.text.clone().or(question.answer.clone()),
            unsettled: self.unsettled.clone(),
            ..question
        };
        events.push(ItemEvent::Updated {
            key: entry.key.clone(),
            questions: chosen.into_iter().map(answered).collect(),
        });
        Ok(events)
    }
}

fn find<'a>(inbox: &'a Inbox, id: &str) -> Result<&'a Entry> {
    inbox.get(id).with_context(|| {
        format!("there is no item {id:?} in this session; `handoff item list --all` shows them")
    })
}

/// The question of that number, or else all that keep the item open.
fn chosen(entry: &Entry, number: Option<u32>) -> Result<Vec<Question>> {
    let is_chosen =
        |question: &&Question| number.map_or(!question.is_done(), |number| question.number == number);
    let chosen: Vec<Question> = entry.item.questions.iter().filter(is_chosen).cloned().collect();
    ensure!(!chosen.is_empty(), "{} has no such question ({})", entry.key, questions(entry));
    Ok(chosen)
}

fn questions(entry: &Entry) -> String {
    let states: Vec<String> = entry
        .item
        .questions
        .iter()
        .map(|question| format!("{} {}", question.number, question.state.name()))
        .collect();
    if states.is_empty() { "a report".into() } else { states.join(", ") }
}

fn to_json(entry: &Entry) -> Value {
    let mut value = json!(entry.item);
    (value["key"], value["state"], value["reused"]) =
        (json!(entry.key), json!(entry.state_name()), json!(entry.is_reused()));
    value
}

fn list(inbox: &Inbox, all: bool, out: &Out) -> Result<()> {
    let entries: Vec<&Entry> = if all { inbox.all().iter().collect() } else { inbox.outstanding().collect() };
    let row = |entry: &&Entry| {
        [
            entry.key.clone(),
            entry.state_name().into(),
            questions(entry),
            one_line(entry.item.first_line(), 60),
        ]
    };
    out.styled(&entries.iter().map(|entry| to_json(entry)).collect::<Vec<_>>(), || {
        if entries.is_empty() {
            "No open items.".into()
        } else {
            table(["ID", "STATE", "QUESTIONS", "FIRST LINE"], entries.iter().map(row))
        }
    })
}
