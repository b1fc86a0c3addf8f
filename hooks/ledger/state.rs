//! A session's state, as the fold of its events.

use super::event::{Event, Line};
use crate::rules::advice::{Advice, Level};
use crate::rules::client::Client;
use crate::rules::context::{Gauge, SUCCESSOR_GROWTH};
use crate::rules::count::Tally;
use crate::rules::heritage::Heritage;
use crate::rules::items::Inbox;
use crate::rules::policy::{CLOSE, Policy};
use crate::rules::role::{Alias, Role, Seat};
use crate::rules::succession::{Phase, Refusal, Step, Succession};
use crate::rules::team::Team;
use crate::rules::turn::{Activity, Turn, TurnEvent};
use chrono::{DateTime, Utc};
use std::ops::Deref;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub client: Client,
    pub chosen_seat: Option<Seat>,
    pub alias: Option<Alias>,
    pub tally: Tally,
    pub inbox: Inbox,
    pub advice: Advice,
    pub turn: Turn,
    pub succession: Succession,
    pub team: Team,
    pub heritage: Heritage,
    pub warned: Vec<String>,
    pub(super) merged: Vec<String>,
    /// `None` for a session with no ledger.
    pub last_event: Option<DateTime<Utc>>,
}

impl State {
    pub fn apply(&mut self, line: Line) {
        self.last_event = Some(line.at);
        match line.event {
            Event::Client(client) => self.client = *client,
            Event::Role(seat) => self.chosen_seat = Some(seat),
            Event::Alias(alias) => self.alias = Some(alias),
            Event::Count(event) => self.tally.apply(event),
            Event::Item(event) => self.inbox.apply(event),
            Event::Advice(event) => self.advice.apply(event),
            Event::Turn(event) => {
                match event {
                    TurnEvent::Opened => self.succession.reopened(),
                    TurnEvent::Typed => {
                        // A team's handoff spans turns and holds others up, so only `cancel` calls it off.
                        let is_teams = self.seat().role != Role::Solo
                            && (self.succession.phase == Phase::Drafting || !self.team.holders.is_empty());
                        self.succession.typed();
                        if !is_teams {
                            self.succession.lapse();
                        }
                    }
                    TurnEvent::Interrupted => self.succession.broken_off("the user pressed Esc"),
                    TurnEvent::Failed => self.succession.broken_off("the turn ended in an API error"),
                    TurnEvent::Woken | TurnEvent::Stopped { .. } | TurnEvent::Ended => {}
                }
                self.turn.apply(event, line.at);
            }
            Event::Handoff(step) => {
                if matches!(step, Step::Drafted { .. } | Step::Saved(_)) {
                    self.advice.settle();
                }
                self.succession.apply(step, line.at);
            }
            Event::Team(event) => self.team.apply(event),
            Event::Heritage(event) => self.heritage.apply(event),
            Event::Warned(problem) => self.warned.push(problem),
            Event::Merged(batch) => self.merged.push(batch),
        }
    }

    /// The session's name, without the suffix that it wears during a handoff.
    pub fn plain_name(&self) -> Option<&str> {
        match (&self.alias, self.client.name.as_deref()) {
            (Some(alias), name) if name.is_none_or(|name| name == alias.temporary) => Some(&alias.plain),
            (_, name) => name,
        }
    }

    pub fn seat(&self) -> Seat {
        self.chosen_seat.clone().unwrap_or_else(|| self.plain_name().map(Seat::from_name).unwrap_or_default())
    }

    /// What its item ids start with.
    pub fn sender_name(&self) -> String {
        let seat = self.seat();
        self.plain_name().map_or_else(|| seat.name_of(seat.role), str::to_owned)
    }

    /// The first item number that a sender has not used.
    pub fn next_item(&self) -> u64 {
        self.team.sent + 1
    }

    /// Whether senders hold for a handoff that is over, one way or the other.
    pub fn owes_release(&self) -> bool {
        !self.team.holders.is_empty() && !self.succession.is_under_way()
    }

    pub fn count(&self, counter: &str) -> u64 {
        self.tally.total(counter, if counter == CLOSE { self.inbox.closes() } else { 0 })
    }

    /// Every level that the session has reached.
    pub fn due(&self, policy: &Policy, gauge: &Gauge) -> Vec<Level> {
        let counts_suggest = !self.seat().initial;
        let reached = policy.counters.iter().filter(|(name, counter)| {
            counts_suggest && counter.threshold.is_some_and(|at| self.count(name) >= at)
        });
        let mut due: Vec<Level> = reached.map(|(name, _)| Level::Count(name.clone())).collect();
        let has_grown = self.heritage.note.is_none()
            || self
                .heritage
                .baseline
                .zip(gauge.tokens)
                .is_some_and(|(start, now)| now >= start.saturating_add(SUCCESSOR_GROWTH));
        let levels = [(policy.context, Level::Context), (policy.urgent, Level::Urgent)];
        due.extend(
            levels
                .into_iter()
                .filter(|(percent, _)| has_grown && gauge.reached(*percent))
                .map(|(_, level)| level),
        );
        due
    }
}

/// The state during a decision, with the events that the decision has added so far.
#[derive(Debug)]
pub struct Journal {
    state: State,
    now: DateTime<Utc>,
    added: Vec<Line>,
}

impl Journal {
    pub fn new(state: State, now: DateTime<Utc>) -> Self {
        Self { state, now, added: Vec::new() }
    }

    pub fn push(&mut self, event: Event) {
        let line = Line::new(self.now, event);
        self.state.apply(line.clone());
        self.added.push(line);
    }

    pub fn extend(&mut self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            self.push(event);
        }
    }

    /// Records that a turn is running, for a turn whose start no hook saw.
    pub fn wake(&mut self) {
        if self.turn.activity != Activity::Working {
            self.push(Event::Turn(TurnEvent::Woken));
        }
    }

    /// Takes a step of the handoff, if the state machine allows it.
    pub fn step(&mut self, step: Step) -> Result<(), Refusal> {
        self.succession.check(&step, self.now)?;
        self.push(Event::Handoff(step));
        Ok(())
    }

    pub fn now(&self) -> DateTime<Utc> {
        self.now
    }

    pub fn added(&self) -> &[Line] {
        &self.added
    }
}

impl Deref for Journal {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}
