//! `handoff status`.

use super::out::{self, Out, paint, table};
use crate::flow::Workplace;
use crate::host::env;
use crate::ledger::{Ledger, State};
use crate::rules::advice::{Level, Stage};
use crate::rules::context::Gauge;
use crate::rules::policy::{CLOSE, POST};
use crate::rules::succession::Close;
use crate::text::{one_line, printable};
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::BTreeMap;

const RECENT: usize = 15;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// List the recent sessions, even inside one
    #[arg(long)]
    all: bool,
}

struct Status {
    place: Workplace,
    state: State,
    gauge: Gauge,
    due: Vec<Level>,
}

pub fn run(place: &Workplace, arguments: &Arguments, out: &Out) -> Result<()> {
    if place.session.is_some() && !arguments.all {
        let status = Status::of(place.clone())?;
        return out.styled(&status.json(), || status.text());
    }
    let recent = Ledger::all(&place.paths)?.into_iter().take(RECENT);
    let all: Vec<Status> =
        recent.filter_map(|ledger| place.of_session(&ledger.session).and_then(Status::of).ok()).collect();
    out.styled(&json!({"sessions": all.iter().map(Status::json).collect::<Vec<_>>()}), || {
        match all.is_empty() {
            true => "No session has been seen yet. Start Claude Code, or check the install with `handoff \
                     doctor`."
                .into(),
            false => table(
                ["SESSION", "NAME", "ROLE", "POSTS", "CLOSES", "OPEN", "CONTEXT", "STATE", "LAST EVENT"],
                all.iter().map(Status::row),
            ),
        }
    })
}

impl Status {
    fn of(place: Workplace) -> Result<Self> {
        let mut state = place.state()?;
        if place.inside && env::compaction() != Default::default() {
            state.client.compaction = env::compaction();
        }
        let gauge = place.current_gauge(&state);
        Ok(Self { due: state.due(&place.settings.policy, &gauge), gauge, state, place })
    }

    fn session(&self) -> String {
        self.place.session.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    fn json(&self) -> Value {
        let (state, seat, succession) = (&self.state, self.state.seat(), &self.state.succession);
        let counters = &self.place.settings.policy.counters;
        let thresholds = counters.iter().map(|(name, counter)| (name, counter.threshold));
        let decisions = state
            .heritage
            .decisions
            .iter()
            .map(|decision| json!({"name": decision.name(), "text": decision.0}));
        let (close, why) = match &succession.close {
            Close::Off => ("off", None),
            Close::Armed(_) => ("armed", None),
            Close::Closing(_) => ("closing", None),
            Close::Closed => ("closed", None),
            Close::Declined(why) => ("declined", Some(why)),
        };
        json!({
            "session": self.session(),
            "name": state.plain_name(),
            "project": state.client.project,
            "role": seat.role,
            "slug": Some(&seat.slug).filter(|slug| !slug.is_empty()),
            "initial": seat.initial,
            "counts": counters.keys().map(|name| (name, state.count(name))).collect::<BTreeMap<_, _>>(),
            "thresholds": thresholds.collect::<BTreeMap<_, _>>(),
            "context": {"tokens": self.gauge.tokens, "limit": self.gauge.limit, "percent": self.gauge.percent()},
            "due": !self.due.is_empty(),
            "reasons": self.reasons(),
            "muted": state.advice.muted,
            "deferred": state.advice.stage() == Some(Stage::Deferred),
            "open_items": state.inbox.open().map(|entry| &entry.item.id).collect::<Vec<_>>(),
            "unshown_items": state.inbox.unshown().map(|entry| &entry.item.id).collect::<Vec<_>>(),
            "holders": state.team.holders.keys().collect::<Vec<_>>(),
            "decisions": decisions.collect::<Vec<_>>(),
            "predecessor": state.heritage.ancestors.first().map(|ancestor| &ancestor.session),
            "activity": state.turn.activity,
            "last_event": state.last_event,
            "handoff": {
                "phase": succession.phase_name(),
                "note": succession.notes.last().map(|note| &note.path),
                "successor": succession.successor().map(|successor| &successor.session),
                "close": close,
                "declined": why,
            },
        })
    }

    fn reasons(&self) -> Vec<&str> {
        self.due.iter().map(Level::name).collect()
    }

    fn standing(&self) -> String {
        let (succession, advice) = (&self.state.succession, &self.state.advice);
        match succession.successor() {
            Some(_) => "handed off".into(),
            None if succession.is_under_way() => succession.phase_name().into(),
            None if self.due.is_empty() => "not due".into(),
            None if advice.muted => "due, muted".into(),
            None if advice.stage() == Some(Stage::Deferred) => "due, deferred".into(),
            None => format!("due ({})", self.reasons().join(", ")),
        }
    }

    fn row(&self) -> [String; 9] {
        let state = &self.state;
        let [posts, closes, open] =
            [state.count(POST), state.count(CLOSE), state.inbox.open().count() as u64]
                .map(|count| count.to_string());
        [
            self.session(),
            one_line(state.plain_name().unwrap_or("-"), 30),
            state.seat().role.to_string(),
            posts,
            closes,
            open,
            self.gauge.with_percent(),
            self.standing(),
            state.last_event.map(out::local_time).unwrap_or_default(),
        ]
    }

    fn text(&self) -> String {
        let (state, succession) = (&self.state, &self.state.succession);
        let name = state.plain_name().map(|name| format!(" ({})", one_line(name, 80))).unwrap_or_default();
        let mut lines = vec![
            ("session".to_owned(), self.session() + &name),
            ("role".into(), super::steer::describe(&state.seat())),
        ];
        for (name, counter) in self.place.settings.policy.counters.iter().rev() {
            lines.push((
                name.clone(),
                format!(
                    "{}{}",
                    state.count(name),
                    counter.threshold.map(|at| format!(" of {at}")).unwrap_or_default()
                ),
            ));
        }
        let open: Vec<&str> = state.inbox.open().map(|entry| entry.key.as_str()).collect();
        let declined = if let Close::Declined(why) = &succession.close {
            Some(format!("stayed open: {why}"))
        } else {
            None
        };
        let optional = [
            ("context", Some(self.gauge.with_percent())),
            ("open items", (!open.is_empty()).then(|| open.join(", "))),
            ("holding", (!state.team.holders.is_empty()).then(|| state.team.describe_holders())),
            ("note", succession.notes.last().map(|note| note.path.display().to_string())),
            ("successor", succession.successor().map(|successor| successor.session.to_string())),
            ("pane", declined),
        ];
        lines.extend(optional.into_iter().filter_map(|(label, value)| Some((label.to_owned(), value?))));
        let lines: String =
            lines.iter().map(|(label, value)| printable(&format!("{label:<10} {value}\n"))).collect();
        format!(
            "{lines}{:<10} {}",
            "handoff",
            paint(if self.due.is_empty() { out::GOOD } else { out::WARNING }, &self.standing())
        )
    }
}
