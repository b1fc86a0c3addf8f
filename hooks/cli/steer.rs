//! Corrections by hand: `count`, `role`, `defer` and `mute`.

use super::Usage;
use super::out::Out;
use crate::flow::Workplace;
use crate::ledger::Event;
use crate::rules::advice::{AdviceEvent, Level, Stage};
use crate::rules::count::CountEvent;
use crate::rules::ids::Slug;
use crate::rules::role::{Role, Seat};
use anyhow::{Result, ensure};
use serde_json::json;

#[derive(Debug, clap::Args)]
pub struct Count {
    /// close, post, or a counter from your settings
    counter: String,
    /// Take one away instead of adding one
    #[arg(long)]
    undo: bool,
}

#[derive(Debug, clap::Args)]
pub struct Seating {
    /// solo, operator, planner or orchestrator
    role: Option<Role>,
    /// The team; by default the session's present one, else its project's name
    #[arg(long, requires = "role")]
    slug: Option<Slug>,
    /// A planner that works with the user directly; its counts suggest nothing
    #[arg(long, requires = "role")]
    initial: bool,
}

pub fn count(place: &Workplace, arguments: &Count, out: &Out) -> Result<()> {
    let (counter, counters) = (&arguments.counter, &place.settings.policy.counters);
    ensure!(
        counters.contains_key(counter),
        Usage(format!(
            "there is no counter {counter:?}; the counters are {}",
            counters.keys().cloned().collect::<Vec<_>>().join(", ")
        ))
    );
    let count = place.ledger()?.update(|journal| {
        if !arguments.undo || journal.count(counter) > 0 {
            journal.push(Event::Count(CountEvent::Corrected {
                counter: counter.clone(),
                by: if arguments.undo { -1 } else { 1 },
            }));
        }
        Ok(journal.count(counter))
    })?;
    out.report(&json!({"counter": counter, "count": count}), || format!("{counter} is {count}"))
}

pub fn role(place: &Workplace, arguments: Seating, out: &Out) -> Result<()> {
    let ledger = place.ledger()?;
    let mut seat = ledger.read()?.seat();
    if let Some(role) = arguments.role {
        ensure!(role == Role::Planner || !arguments.initial, Usage("only a planner can be --initial".into()));
        let project =
            || Slug::nearest(&place.project.file_name().unwrap_or_default().to_string_lossy()).to_string();
        let slug = arguments
            .slug
            .map(|slug| slug.to_string())
            .or(Some(seat.slug).filter(|slug| !slug.is_empty()))
            .unwrap_or_else(project);
        seat = Seat {
            role,
            slug: if role == Role::Solo { String::new() } else { slug },
            initial: arguments.initial,
        };
        ledger.push(&Event::Role(seat.clone()))?;
    }
    out.report(&seat, || {
        [describe(&seat)]
            .into_iter()
            .chain(seat.briefing(&seat.name_of(seat.role)))
            .collect::<Vec<_>>()
            .join("\n")
    })
}

pub fn describe(seat: &Seat) -> String {
    match seat.role {
        Role::Solo => seat.role.to_string(),
        role => format!("{role} of {}{}", seat.slug, if seat.initial { ", initial" } else { "" }),
    }
}

pub fn defer(place: &Workplace, out: &Out) -> Result<()> {
    let ledger = place.ledger()?;
    let gauge = place.current_gauge(&ledger.read()?);
    out.say(ledger.update(|journal| {
        let due = journal.due(&place.settings.policy, &gauge);
        let undelivered = journal.advice.undelivered(&due);
        if due.is_empty() {
            return Ok("No suggestion is due, so there is nothing to defer.");
        }
        if undelivered.contains(&Level::Urgent) {
            return Ok("Context is at the urgent level, which cannot be deferred. Give the suggestion in \
                       this reply.");
        }
        // A suggestion that was just given can be put off too.
        let levels = if undelivered.is_empty() { due } else { undelivered };
        journal.push(Event::Advice(AdviceEvent::Raised { levels, stage: Stage::Deferred }));
        Ok("Deferred. Give the suggestion in the reply that ends the user's topic.")
    })?)
}

pub fn mute(place: &Workplace, muted: bool, out: &Out) -> Result<()> {
    place.ledger()?.push(&Event::Advice(AdviceEvent::Muted(muted)))?;
    out.say(if muted {
        "No more suggestions in this session; `handoff mute --undo` brings them back."
    } else {
        "Suggestions are on again."
    })
}
