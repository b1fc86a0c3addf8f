//! What a tool call adds to the counters, and the running totals.

mod evidence;
mod gh;
mod mcp;

pub use evidence::Outcome;
pub use gh::Plan;
pub use mcp::{is_issue_tool, mcp_hit};

use super::policy::{CLOSE, POST};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Created,
    BodyEdited,
    Closed,
    /// A run of the command that the named counter watches.
    Ran(String),
}

/// One thing that counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    pub action: Action,
    /// The issue's number, where the output showed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<u64>,
    /// `owner/name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repo: Option<String>,
}

impl Hit {
    pub fn counter(&self) -> &str {
        match &self.action {
            Action::Created | Action::BodyEdited => POST,
            Action::Closed => CLOSE,
            Action::Ran(counter) => counter,
        }
    }
}

impl fmt::Display for Hit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verb = match &self.action {
            Action::Created => "created",
            Action::BodyEdited => "edited the body of",
            Action::Closed => "closed",
            Action::Ran(counter) => return write!(f, "ran the command of {counter}"),
        };
        match self.number {
            Some(number) => write!(f, "{verb} {}#{number}", self.repo.as_deref().unwrap_or_default()),
            None => write!(f, "{verb} an issue (number unknown)"),
        }
    }
}

/// A background command whose output is read when it ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Awaited {
    pub call: String,
    pub task: String,
    pub output: std::path::PathBuf,
    pub plan: Plan,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CountEvent {
    /// `call` is the `tool_use_id`, which counts once.
    Counted {
        call: Option<String>,
        hits: Vec<Hit>,
    },
    Awaited(Awaited),
    Corrected {
        counter: String,
        by: i64,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub hits: Vec<Hit>,
    pub awaited: Vec<Awaited>,
    corrections: BTreeMap<String, i64>,
    calls: HashSet<String>,
}

impl Tally {
    pub fn apply(&mut self, event: CountEvent) {
        match event {
            CountEvent::Counted { call, hits } => {
                self.awaited.retain(|awaited| Some(&awaited.call) != call.as_ref());
                if call.is_none_or(|call| self.calls.insert(call)) {
                    self.hits.extend(hits);
                }
            }
            CountEvent::Awaited(awaited) => self.awaited.push(awaited),
            CountEvent::Corrected { counter, by } => {
                let total = self.corrections.entry(counter).or_default();
                *total = total.saturating_add(by);
            }
        }
    }

    pub fn has_seen(&self, call: &str) -> bool {
        self.calls.contains(call) || self.awaited.iter().any(|awaited| awaited.call == call)
    }

    /// The total of `counter`, on top of `more` that were counted elsewhere.
    pub fn total(&self, counter: &str, more: usize) -> u64 {
        let hits = self.hits.iter().filter(|hit| hit.counter() == counter).count() + more;
        (hits as u64).saturating_add_signed(self.corrections.get(counter).copied().unwrap_or_default())
    }

    pub fn posts(&self) -> impl Iterator<Item = &Hit> {
        self.hits.iter().filter(|hit| hit.counter() == POST)
    }
}
