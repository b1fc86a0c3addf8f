//! Suggests a handoff when one is due.

use super::{Notice, Reactor, Suggestion};
use crate::session::advice::{AdviceEvent, Level, Moment};
use crate::session::context::Gauge;
use crate::session::ids::ItemId;
use crate::session::inherited::InheritedEvent;
use crate::session::policy::Policy;
use crate::session::role::Role;
use crate::session::{Event, State};

/// How many percent below a context level counts as just below it.
const NEAR: u64 = 5;

/// Whether one more reply could take the session over a context level. The reply that ends a turn
/// reaches the transcript a moment after the hook starts, and only then is it worth waiting for.
pub fn is_just_below_a_level(state: &State, policy: &Policy, gauge: &Gauge) -> bool {
    let is_near = |percent: Option<u64>, level: Level| {
        !state.advice.has_raised(&level) && gauge.reached(percent.map(|percent| percent.saturating_sub(NEAR)))
    };
    (is_near(policy.context, Level::Context) || is_near(policy.urgent, Level::Urgent))
        && !state.advice.muted
        && !state.succession.is_under_way()
        && !state.due(policy, gauge).iter().any(|level| !level.is_count() && !state.advice.has_raised(level))
}

impl Reactor<'_> {
    pub(super) fn suggest(&mut self, moment: Moment) {
        let gauge = self.journal.gauge(self.facts.reading, self.facts.limit);
        self.follow_context(&gauge);
        // A hint would put the line into the answer that a script is waiting for.
        let would_spoil_answer = self.journal.client.unattended && !matches!(moment, Moment::Stop { .. });
        if would_spoil_answer || self.journal.succession.is_under_way() {
            return;
        }
        let levels = self.journal.advice.undelivered(&self.journal.due(self.facts.policy, &gauge));
        let (event, speech) = self.journal.advice.decide(&levels, moment);
        self.journal.extend(event.map(Event::Advice));
        let Some(speech) = speech else { return };

        let state: &State = self.journal;
        let counters = levels.iter().filter(|level| level.is_count()).map(Level::name);
        self.say(Notice::Suggestion(Suggestion {
            speech,
            counts: counters.map(|name| (name.to_owned(), state.count(name))).collect(),
            closes_are_items: state.role() == Role::Operator || state.inbox.closes() > 0,
            gauge,
            starts: levels.iter().any(|level| self.starts_unasked(level)),
            next_item: ItemId::new(&state.sender_name(), state.next_item()),
            held: state.team.held,
            levels,
        }));
    }

    fn starts_unasked(&self, level: &Level) -> bool {
        let policy = self.facts.policy;
        if level.is_count() {
            policy.starting_roles.contains(&self.journal.role())
        } else {
            policy.context_starts
        }
    }

    /// Records a successor's first size, and a compaction that the transcript shows and no hook reported.
    fn follow_context(&mut self, gauge: &Gauge) {
        let policy = self.facts.policy;
        if self.journal.needs_baseline()
            && let Some(tokens) = gauge.tokens
        {
            self.journal.push(Event::Inherited(InheritedEvent::Baseline(tokens)));
        }
        let was_raised =
            [Level::Context, Level::Urgent].iter().any(|level| self.journal.advice.has_raised(level));
        let was_compacted = self.facts.reading.is_some_and(|reading| reading.compacted);
        if was_raised && was_compacted && !gauge.reached(policy.context.or(policy.urgent)) {
            self.journal.push(Event::Advice(AdviceEvent::Compacted { stale: None }));
        }
    }
}
