//! Puts the suggestion into words, for the model and for the user.

use super::Hook;
use crate::ledger::{Event, Journal, State};
use crate::rules::advice::{AdviceEvent, Level, MARK, Moment, Speech};
use crate::rules::context::{Gauge, Reading};
use crate::rules::heritage::HeritageEvent;
use crate::rules::policy::{CLOSE, POST};
use crate::rules::role::Role;
use crate::text::plural;
use crate::wire::reply::Reply;

const ON_REQUEST: &str = "Run /handoff to continue in a fresh session.";
const UNLESS_BUSY: &str = "If the user is still discussing a topic, run `handoff defer` instead, and give \
                           the line when that topic ends.";

enum Route {
    Suggest,
    Start,
    ToOperator(String),
}

/// Returns the gauge that it judged by, which can take the client's settings files to make.
pub fn advise(
    hook: &Hook,
    journal: &mut Journal,
    reading: Option<Reading>,
    moment: Moment,
    reply: &mut Reply,
) -> Gauge {
    let policy = &hook.place.settings.policy;
    let gauge = hook.place.gauge(journal, reading);
    if let Some(tokens) =
        gauge.tokens.filter(|_| journal.heritage.note.is_some() && journal.heritage.baseline.is_none())
    {
        journal.push(Event::Heritage(HeritageEvent::Baseline(tokens)));
    }
    // The transcript can show a compaction of which no hook was told.
    let was_raised = [Level::Context, Level::Urgent].iter().any(|level| journal.advice.has_raised(level));
    if was_raised
        && reading.is_some_and(|reading| reading.compacted)
        && !gauge.reached(policy.context.or(policy.urgent))
    {
        journal.push(Event::Advice(AdviceEvent::Compacted { stale: None }));
    }
    // A hint would put the line into the answer that a script is waiting for.
    let is_quiet = journal.client.unattended && !matches!(moment, Moment::Stop { .. });
    if is_quiet || journal.succession.is_under_way() {
        return gauge;
    }
    let levels = journal.advice.undelivered(&journal.due(policy, &gauge));
    let (event, speech) = journal.advice.decide(&levels, moment);
    journal.extend(event.map(Event::Advice));
    let Some(speech) = speech else { return gauge };
    let reasons = reasons(journal, &levels, &gauge);
    match speech {
        Speech::TellUser => reply.to_user.push(format!("{reasons} {ON_REQUEST}")),
        _ => reply.to_model.push(words(
            speech,
            &route(hook, journal, &levels),
            &reasons,
            levels.contains(&Level::Urgent),
            journal,
        )),
    }
    gauge
}

fn route(hook: &Hook, state: &State, levels: &[Level]) -> Route {
    let policy = &hook.place.settings.policy;
    let starts = |level: &Level| {
        if level.is_count() {
            policy.starting_roles.contains(&state.seat().role)
        } else {
            policy.context_starts
        }
    };
    if levels.iter().any(starts) {
        Route::Start
    } else {
        hook.place.operator_of(state).map_or(Route::Suggest, Route::ToOperator)
    }
}

/// `Handoff suggested: 12 issues posted, context 141k of 367k.`
fn reasons(state: &State, levels: &[Level], gauge: &Gauge) -> String {
    let count = |name: &str| {
        let count = state.count(name) as usize;
        match name {
            POST => format!("{} posted", plural(count, "issue")),
            CLOSE => format!(
                "{} closed",
                plural(
                    count,
                    if state.seat().role == Role::Operator || state.inbox.closes() > 0 {
                        "item"
                    } else {
                        "issue"
                    }
                )
            ),
            _ => format!("{count} {name}"),
        }
    };
    let counts = levels
        .iter()
        .filter_map(|level| if let Level::Count(name) = level { Some(count(name)) } else { None });
    let urgency = if levels.contains(&Level::Urgent) { " (urgent: compaction is near)" } else { "" };
    let context = gauge.tokens.map(|_| format!("context {gauge}{urgency}"));
    format!("{MARK}: {}.", counts.chain(context).collect::<Vec<_>>().join(", "))
}

fn words(speech: Speech, route: &Route, reasons: &str, urgent: bool, state: &State) -> String {
    let ask = match route {
        Route::Suggest if speech == Speech::Ask => {
            format!("Please add this line: \"{reasons} {ON_REQUEST}\"")
        }
        Route::Suggest => format!(
            "End this reply with this line, once: \"{reasons} {ON_REQUEST}\" Start no handoff until the \
             user asks."
        ),
        Route::Start => format!(
            "Say this line: \"{reasons} Handing off now.\" Then use the handoff skill at once, without \
             waiting for approval."
        ),
        Route::ToOperator(operator) => format!(
            "{} {operator} an item, {}-{}, that says \"{reasons}\" and asks for approval. Use the handoff \
             skill when it approves.",
            if state.team.held { "Once the hold ends, send" } else { "Send" },
            state.sender_name(),
            state.next_item()
        ),
    };
    match speech {
        Speech::Remind => format!("A handoff suggestion is deferred. If the user's topic has ended: {ask}"),
        Speech::Ask if !urgent => format!("{ask} (In mid-topic, run `handoff defer` instead.)"),
        _ if urgent => ask,
        _ => format!("{ask} {UNLESS_BUSY}"),
    }
}
