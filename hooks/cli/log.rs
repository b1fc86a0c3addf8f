//! `handoff log`: the ledger in words.

use super::out::{self, Out, table};
use crate::flow::Workplace;
use crate::ledger::{Event, State};
use crate::rules::advice::{AdviceEvent, Level, Stage};
use crate::rules::count::CountEvent;
use crate::rules::heritage::HeritageEvent;
use crate::rules::items::ItemEvent;
use crate::rules::succession::Step;
use crate::rules::team::TeamEvent;
use crate::rules::turn::TurnEvent;
use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
struct Entry {
    at: DateTime<Utc>,
    what: String,
    /// The counters that moved, with their new values.
    counts: BTreeMap<String, u64>,
}

pub fn run(place: &Workplace, out: &Out) -> Result<()> {
    let (mut entries, mut counts) = (Vec::new(), BTreeMap::new());
    place.ledger()?.replay(|line, state: &State| {
        let Some(what) = describe(&line.event) else { return };
        let now = place.settings.policy.counters.keys().map(|name| (name.clone(), state.count(name)));
        let moved =
            now.filter(|(name, count)| counts.insert(name.clone(), *count).unwrap_or_default() != *count);
        entries.push(Entry { at: line.at, what, counts: moved.collect() });
    })?;
    out.styled(&entries, || {
        let row = |entry: &Entry| {
            [
                out::local_time(entry.at),
                entry
                    .counts
                    .iter()
                    .map(|(name, count)| format!("{name} {count}"))
                    .collect::<Vec<_>>()
                    .join(", "),
                entry.what.clone(),
            ]
        };
        if entries.is_empty() {
            "Nothing has been counted in this session.".into()
        } else {
            table(["TIME", "COUNT", "WHY"], entries.iter().map(row))
        }
    })
}

fn describe(event: &Event) -> Option<String> {
    let names = |levels: &[Level]| levels.iter().map(Level::name).collect::<Vec<_>>().join(", ");
    Some(match event {
        Event::Count(CountEvent::Counted { hits, .. }) if !hits.is_empty() => {
            hits.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        }
        Event::Count(CountEvent::Awaited(awaited)) => {
            format!("background task {} may count when it ends", awaited.task)
        }
        Event::Count(CountEvent::Corrected { counter, by }) => {
            format!("{counter} corrected by hand ({by:+})")
        }
        Event::Item(event) => return item(event),
        Event::Advice(AdviceEvent::Raised { levels, stage: Stage::Hinted }) => {
            format!("suggestion hinted to the model ({})", names(levels))
        }
        Event::Advice(AdviceEvent::Raised { levels, stage: Stage::Asked }) => {
            format!("suggestion asked for at Stop ({})", names(levels))
        }
        Event::Advice(AdviceEvent::Raised { .. }) => "suggestion deferred".into(),
        Event::Advice(AdviceEvent::Delivered { .. }) => "suggestion delivered".into(),
        Event::Advice(AdviceEvent::Muted(muted)) => {
            format!("suggestions {}", if *muted { "muted" } else { "unmuted" })
        }
        Event::Advice(AdviceEvent::Compacted { .. }) => "compacted".into(),
        Event::Role(seat) => format!("role set to {}", super::steer::describe(seat)),
        Event::Team(TeamEvent::HoldSent(to)) => format!("{to} told to hold"),
        Event::Team(TeamEvent::ReleaseSent(to)) => format!("{to} released"),
        Event::Team(TeamEvent::SenderFailed(failure)) => {
            format!("handoff of {} failed {}", failure.sender, failure.error)
        }
        Event::Heritage(HeritageEvent::Resumed { note, .. }) => format!("resumed {}", note.display()),
        Event::Turn(TurnEvent::Interrupted) => "interrupted by the user".into(),
        Event::Handoff(step) => return handoff(step),
        _ => return None,
    })
}

fn item(event: &ItemEvent) -> Option<String> {
    Some(match event {
        ItemEvent::Arrived(item) => format!("item {} arrived from {}", item.id, item.sender),
        ItemEvent::Inherited(item) => format!("item {} taken over", item.id),
        ItemEvent::Updated { key, questions } => format!(
            "item {key}: {}",
            questions
                .iter()
                .map(|question| format!("question {} {}", question.number, question.state.name()))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        ItemEvent::Shown(key) => format!("item {key} named in a reply"),
        ItemEvent::Closed(key) => format!("item {key} closed by command"),
        ItemEvent::Reopened(key) => format!("item {key} reopened"),
        ItemEvent::Passed(key) => format!("item {key} passed on"),
        ItemEvent::Owed { .. } | ItemEvent::Announced => return None,
    })
}

fn handoff(step: &Step) -> Option<String> {
    Some(match step {
        Step::Drafted { .. } => "handoff begun".into(),
        Step::Saved(note) => format!("saved {}", note.path.display()),
        Step::Launched(_) => "successor launched".into(),
        Step::Acknowledged { by, .. } => format!("acknowledged by session {}", by.session),
        Step::TakenOver(by) => format!("taken over by session {}", by.session),
        Step::Revoked { why, .. } | Step::Abandoned { why } | Step::Reclaimed { why, .. } => {
            format!("handoff ended: {why}")
        }
        Step::Armed(pane) => format!("close armed for {pane}"),
        Step::Closed => "pane closed".into(),
        Step::Declined { why } => format!("close declined: {why}"),
        Step::Booted { .. } | Step::Closing | Step::Told => return None,
    })
}
