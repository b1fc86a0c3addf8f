//! What has happened since some time.

use super::MOST_READ;
use crate::dispatch::tokens::{self, Period, Totals};
use crate::scope::Scope;
use crate::session::count::CountEvent;
use crate::session::ids::SessionId;
use crate::session::policy::{CLOSE, POST};
use crate::session::succession::Step;
use crate::session::team::{ChildResult, TeamEvent};
use crate::session::{Event, Line, State};
use crate::store::index::Summary;
use chrono::{DateTime, TimeDelta, Utc};
use indexmap::IndexMap;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct History {
    pub time: DateTime<Utc>,
    pub handoffs: Vec<Handoff>,
    pub posts: Vec<String>,
    pub closed: Vec<String>,
    pub children: Vec<ChildResult>,
    pub tokens: Vec<ChainTokens>,
    /// How many sessions that were active in that time were not read.
    pub left_out: usize,
}

#[derive(Debug, Serialize)]
pub struct Handoff {
    pub at: DateTime<Utc>,
    pub name: String,
    pub successor: SessionId,
}

#[derive(Debug, Serialize)]
pub struct ChainTokens {
    /// The name of its newest session.
    pub chain: String,
    /// With what was read from the cache or written to it.
    pub input: u64,
    pub output: u64,
}

/// `all` has the newest first.
pub fn read(scope: &Scope, all: &[Summary], since: Option<DateTime<Utc>>) -> History {
    let last_typed = all.iter().map(|summary| summary.typed_at).max().filter(|&at| at > 0);
    let time = since
        .or(last_typed.and_then(DateTime::from_timestamp_millis))
        .unwrap_or(Utc::now() - TimeDelta::days(1));
    // A session that is in one long turn uses tokens, and may record nothing.
    let is_active = |summary: &&Summary| {
        summary.last_event >= time.timestamp_millis()
            || (summary.has_unfinished_work && summary.is_running() == Some(true))
    };
    let active: Vec<&Summary> = all.iter().filter(is_active).collect();
    let mut history =
        History { time, left_out: active.len().saturating_sub(MOST_READ), ..History::default() };

    let mut chains: IndexMap<SessionId, ChainTokens> = IndexMap::new();
    for summary in active.into_iter().take(MOST_READ).rev() {
        let (name, mut state) = (summary.session.label(summary.name.as_deref()), State::default());
        let read = scope.paths.ledger(&summary.session).each_line(&mut |line| {
            line.into_iter().for_each(|line| history.add(&name, &mut state, line));
        });
        history.left_out += usize::from(read.is_err());

        let period = Period { since: Some(time), until: None };
        let used = state.client.transcript.as_ref().and_then(|path| tokens::count(path, period).ok());
        let [input, cache_read, cache_write, output] = Totals::sum(used.iter().flatten()).fields();
        let first = state.inherited.ancestors.last().map_or(&summary.session, |ancestor| &ancestor.session);
        let chain =
            chains.entry(first.clone()).or_insert(ChainTokens { chain: String::new(), input: 0, output: 0 });
        chain.chain = name;
        chain.input += input + cache_read + cache_write;
        chain.output += output;
    }
    history.tokens = chains.into_values().filter(|chain| chain.input + chain.output > 0).collect();
    history.handoffs.sort_by_key(|handoff| handoff.at);
    history
}

impl History {
    /// Applies `line` to the state of the session `name`, and records it if it is recent.
    fn add(&mut self, name: &str, state: &mut State, line: &Line) {
        if line.at < self.time {
            return state.apply(line.clone());
        }
        let item = if let Event::Item(event) = &line.event { event.item_id() } else { None };
        let is_open = |state: &State| {
            item.and_then(|key| state.inbox.get(key)).is_some_and(|entry| entry.item.state.is_open())
        };
        let was_open = is_open(state);
        state.apply(line.clone());
        match (item, was_open, is_open(state)) {
            (Some(key), true, false) => self.closed.push(key.to_string()),
            (Some(key), false, true) => self.closed.retain(|closed| closed != key.as_str()),
            _ => {}
        }
        match &line.event {
            Event::Count(CountEvent::Counted { hits, .. }) => {
                for hit in hits {
                    let issue = hit.number.map_or_else(
                        || "#?".into(),
                        |number| format!("{}#{number}", hit.repo.as_deref().unwrap_or_default()),
                    );
                    match hit.counter() {
                        POST => self.posts.push(issue),
                        CLOSE => self.closed.push(issue),
                        _ => {}
                    }
                }
            }
            Event::Handoff(Step::Acknowledged { by, .. } | Step::TakenOver(by)) => {
                self.handoffs.push(Handoff {
                    at: line.at,
                    name: name.to_owned(),
                    successor: by.session.clone(),
                });
            }
            Event::Team(TeamEvent::ChildClosed(child)) => self.children.push(child.clone()),
            _ => {}
        }
    }
}
