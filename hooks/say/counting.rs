//! Counts, context, and the suggestion that they lead to.

use super::AgentNames;
use crate::session::advice::{Level, MARK, Speech};
use crate::session::context::{Gauge, LimitSource, Quota};
use crate::session::count::{Action, Hit};
use crate::session::ids::ItemId;
use crate::session::policy::{CLOSE, POST};
use crate::session::react::Suggestion;
use crate::text::{commas, plural, thousands};
use std::fmt;

sentences! {
    suggestion_line(suggestion: &Suggestion, names: &AgentNames) =>
        "{} Run {} to continue in a fresh session.", reasons(suggestion), command(suggestion, names);
    urgent_context(gauge: &Gauge) => "context {gauge} (urgent: compaction is near)";
    end_with_the_line(line: &str) =>
        "End this reply with this line, once: \"{line}\" Start no handoff until the user asks.";
    add_the_line(line: &str) => "Please add this line: \"{line}\"";
    hand_off_now(reasons: &str) =>
        "Finish the step in hand, and start no other. Say this line: \"{reasons} Handing off now.\" In the same \
         response use the handoff skill, without waiting for approval.";
    quota_used(quota: &Quota) => "{} quota {}%", quota.period, quota.percent;
    turns_left(turns: u64) => "about {} left", plural(turns as usize, "turn");
    ask_the_operator(operator: &str, id: &ItemId, reasons: &str) =>
        "Send {operator} an item, {id}, that says \"{reasons}\" and asks for approval. Use the handoff skill \
         when it approves.";
    after_the_hold(request: &str) => "Once the hold ends, do this. {request}";
    unless_in_mid_topic(request: &str) =>
        "{request} If the user is still discussing a topic, run `handoff defer` instead, and give the line \
         when that topic ends.";
    /// The user sees this one, so it is short.
    briefly_unless_in_mid_topic(request: &str) => "{request} (In mid-topic, run `handoff defer` instead.)";
    reminder(request: &str) => "A handoff suggestion is deferred. If the user's topic has ended: {request}";

    deferred() => "Deferred. Give the suggestion in the reply that ends the user's topic.";
    nothing_to_defer() => "No suggestion is due, so there is nothing to defer.";
    cannot_defer() =>
        "Context is at the urgent level, which cannot be deferred. Give the suggestion in this reply.";
    muted() => "No more suggestions in this session; `handoff mute --undo` brings them back.";
    unmuted() => "Suggestions are on again.";
    counts_unknown() => "counts unknown (handoff doctor)";
    count_is(counter: &str, count: u64) => "{counter} is {count}";
    no_such_counter(counter: &str, known: &str) => "there is no counter {counter:?}; the counters are {known}";
    no_sessions(names: &AgentNames) =>
        "No session has been seen yet. Start {}, or check the install with `handoff doctor`.", names.product;
}

/// `Handoff suggested: 12 issues posted, context 141k of 367k.`
fn reasons(suggestion: &Suggestion) -> String {
    let closed_things = if suggestion.closes_are_items { "item" } else { "issue" };
    let describe = |(name, count): &(String, u64)| match name.as_str() {
        POST => format!("{} posted", plural(*count as usize, "issue")),
        CLOSE => format!("{} closed", plural(*count as usize, closed_things)),
        _ => format!("{count} {name}"),
    };
    let mut reasons: Vec<String> = suggestion.counts.iter().map(describe).collect();
    reasons.extend(suggestion.quota.as_ref().map(quota_used));
    if suggestion.levels.contains(&Level::Urgent) {
        reasons.push(urgent_context(&suggestion.gauge));
    } else if suggestion.gauge.tokens.is_some() {
        reasons.push(format!("context {}", suggestion.gauge));
    }
    format!("{MARK}: {}.", commas(reasons))
}

/// A spent allowance is mended only by another agent.
fn command(suggestion: &Suggestion, names: &AgentNames) -> String {
    match (&suggestion.quota, suggestion.other_agent) {
        (Some(_), Some(agent)) => format!("{} --with {agent}", names.skill),
        _ => names.skill.to_owned(),
    }
}

/// What the model is asked to do about a handoff that is due.
pub fn suggestion_request(suggestion: &Suggestion, names: &AgentNames, operator: Option<&str>) -> String {
    let reasons = reasons(suggestion);
    let request = match operator {
        _ if suggestion.starts => hand_off_now(&reasons),
        Some(operator) if suggestion.held => {
            after_the_hold(&ask_the_operator(operator, &suggestion.next_item, &reasons))
        }
        Some(operator) => ask_the_operator(operator, &suggestion.next_item, &reasons),
        None if suggestion.speech == Speech::Ask => add_the_line(&suggestion_line(suggestion, names)),
        None => end_with_the_line(&suggestion_line(suggestion, names)),
    };
    match suggestion.speech {
        Speech::Remind => reminder(&request),
        // A sender that asks its operator is not talking with the user, so it has no topic to finish.
        _ if suggestion.levels.contains(&Level::Urgent) || operator.is_some() || suggestion.is_auto => {
            request
        }
        Speech::Ask => briefly_unless_in_mid_topic(&request),
        _ => unless_in_mid_topic(&request),
    }
}

/// `141k of 367k (38%)`, or as much of that as is known.
pub fn gauge_with_percent(gauge: &Gauge) -> String {
    gauge.percent().map_or_else(|| gauge.to_string(), |percent| format!("{gauge} ({percent}%)"))
}

impl fmt::Display for Gauge {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.tokens {
            None => f.write_str("unknown"),
            Some(tokens) if self.limit.assumed => f.write_str(&thousands(tokens)),
            Some(tokens) => write!(f, "{} of {}", thousands(tokens), thousands(self.limit.tokens)),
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

impl fmt::Display for LimitSource {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Named(name) => name,
            Self::ClientsDefault => "the client's default",
            Self::ModelsSize => "the model's size",
            Self::CompactionOff => "the model's size, with compaction off",
        })
    }
}
