//! The board, and what is said to those who would otherwise wait in silence.

use super::{recovery, succession, team};
use crate::session::condition::{Condition, Trouble};
use crate::session::react::Alert;
use crate::session::succession::Reason;
use crate::session::team::ChildResult;
use crate::text::{one_line, plural, shell_word};

sentences! {
    waiting_heading(count: usize) => "Waiting for you ({count})";
    nothing_waits() => "Nothing waits for you.";
    no_sessions() => "No session is live or unfinished here; --all looks in every project.";
    since_heading(time: &str, ago: &str) => "Since {time}, {ago} ago";
    nothing_happened() => "Nothing was handed off, posted or closed.";
    some_left_out(count: usize) => "{} left out; give a later --since.", plural(count, "older session");
    tokens_of(chain: &str, input: &str, output: &str) => "{chain} {input} in, {output} out";
    no_reply() => "(its last reply could not be read)";

    // What kind of thing waits. Each comes after an item's id or a session's name.
    open_with(name: &str) => "is open, with {name}";
    answered_by(name: &str) => "was answered by {name} without you";
    not_delivered(name: &str) => "has not reached the operator of {name}";
    handoff_failed() => "could not hand off";
    hold_stands() => "was told to hold, and never released";
    asks_you() => "asks you";
    is_at_a_dialog() => "is at a permission prompt or a question";
    has_failed(cause: &str) => "stopped at an API error ({cause})";
    has_died() => "is gone, with work unfinished";
    is_unreadable() => "has a ledger that cannot be read";

    // How to mend it.
    tell_to_release(name: &str) => "Tell {name} to send `Ready:`, or type in the sender's pane that the hold is over.";
    answer_in_its_pane(name: &str) => "Answer it in the pane of {name}, which `handoff board` shows.";
    retry_or_replace(name: &str) =>
        "A message makes it try again, and `handoff start {}` replaces it.", shell_word(name);
    bring_back(name: &str) => "`handoff start {}` brings it back.", shell_word(name);
    cross_over(name: &str, agent: &str) => "Out of quota, `handoff start --with {agent} {}` carries on.", shell_word(name);
    see_doctor() => "Run `handoff doctor`.";

    child_closed(child: &ChildResult) =>
        "your child {} was closed. Its last reply: {}", one_line(&child.name, 80), child.last_reply.clone().unwrap_or_else(no_reply);
    sender_is_dead(name: &str) => "{name} is dead. {} Run that now, and tell the user.", bring_back(name);
    sender_failed(name: &str) => "{name} has failed, at an API error. {} Tell the user.", retry_or_replace(name);
    sender_is_blocked(name: &str) =>
        "{name} has long been blocked at a dialog that only the user can answer. Tell them: {}", answer_in_its_pane(name);
    stopped_for_you() => "stopped, and is waiting for you";
    could_not_hand_off(why: &str) => "{}: {why}", handoff_failed();
    unknown_cause() => "cause unknown";
    no_obvious_session(choices: &str) => "give --session with one of this project's sessions: {choices}";
}

pub fn trouble(Trouble { name, condition, .. }: &Trouble) -> String {
    match condition {
        Condition::Dead => sender_is_dead(name),
        Condition::Failed => sender_failed(name),
        _ => sender_is_blocked(name),
    }
}

/// Whether a handoff that ended for this reason failed, and was not called off.
pub fn is_a_failure(why: &Reason) -> bool {
    let called_off = [succession::was_cancelled(), succession::resumed_here(), recovery::nowhere_to_start()];
    *why != Reason::Interrupted && !called_off.contains(&why.to_string())
}

/// The text of a notification about the session `name`. `None` if there is no call for one.
pub fn alert(name: Option<&str>, alert: &Alert) -> Option<String> {
    let what = match alert {
        Alert::HandoffFailed(why) if !is_a_failure(why) => return None,
        Alert::HandoffFailed(why) => could_not_hand_off(&why.to_string()),
        Alert::SenderFailed(failure) => return Some(team::failed_handoff(failure)),
        Alert::AutoStalled => return Some(recovery::auto_stalled()),
        Alert::Stopped => stopped_for_you(),
        Alert::Blocked => is_at_a_dialog(),
        Alert::ApiError => has_failed("see its pane"),
    };
    Some(format!("{} {what}", name.unwrap_or("a session")))
}
