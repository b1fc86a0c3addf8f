//! Roles, and the whole of the `Hold:` protocol by which an operator hands off.

use super::AgentNames;
use crate::session::client::Pane;
use crate::session::ids::ItemId;
use crate::session::items::Item;
use crate::session::items::message::PATH_LABEL;
use crate::session::role::{Role, TeamRole, UnknownRole};
use crate::session::team::{SenderFailure, Team};
use crate::text::{clip, commas, one_line};
use std::fmt;
use std::path::Path;

/// Starts each line of a note that tells of a sender's failed handoff.
pub const FAILED_HANDOFF: &str = "Failed handoff";

sentences! {
    operators_briefing(name: &str, planner: &str, orchestrator: &str, names: &AgentNames) =>
        "You are {name}: the user talks to you. {planner} and {orchestrator} send you items, each with an id \
         such as {planner}-3 near the top. Answer with {}: the id on the first line, then each answer under \
         its question's number (`1. CSV.`), and `Still open: 2` for any left. An item that starts `Report:` \
         needs no answer; name its id in your reply to the user. Name there too any item that you answered \
         without them.",
        names.send_tool;
    senders_briefing(name: &str, operator: &str, names: &AgentNames) =>
        "You are {name}. Reach the user by sending {operator} items with {}. Line 1 says what it is about, \
         and starts `Report:` if it needs no answer. Line 2 is its id, {name}-N, which you number from 1 (a \
         handoff note gives the next). Then come its questions, numbered `1.`, `2.`. On `Hold:` keep your \
         items until `Ready:` or `Hold ended:`.",
        names.send_tool;
    unknown_role() => "the roles are solo, operator, planner and orchestrator";
    only_a_planner_is_initial() => "only a planner can be --initial";

    send_again(ids: &str, address: &str) =>
        "{ids} did not reach your operator, whose name may be changing hands. Send the same text again now, to {address}";
    send_again_later(ids: &str, names: &AgentNames) =>
        "{ids} did not reach your operator. Look for it in {}, and send the same text again; if it is not there, do so \
         when it next writes.", names.list_tool;

    // `team up`.
    is_running(name: &str) => "{name} is running.";
    is_starting(name: &str, pane: &Pane) => "{name} is starting in {pane}; it may be showing a dialog.";
    started_fresh(name: &str, pane: &Pane) => "{name} starts fresh, in {pane}.";
    started_from(name: &str, note: &Path, pane: &Pane) => "{name} starts in {pane}, from {}.", note.display();
    did_not_start(name: &str, error: &anyhow::Error) => "{name} was not started: {error:#}";
    some_did_not_start() => "not every member is running; mend that, and run the command again";
    solo_is_no_member() => "a team's roles are operator, planner and orchestrator";

    // A sender's handoff.
    step_post_nothing() => "Draft and post nothing from now until this handoff ends.";
    step_let_tasks_end() => "Let your running tasks end, and start no more.";
    posting_is_frozen() =>
        "posting is frozen during your handoff. Post no more; if the note is already saved, draft and save \
         again so that it lists this one.";
    step_send_path_item(operator: &str) =>
        "Send {operator} the path item that `handoff save` prints, and end your turn. {operator} starts your \
         successor; do not run `handoff start` yourself.";
    path_item(sender: &str, id: &ItemId, note: &Path) =>
        "{sender} has saved its handoff note.\n{id}\n{PATH_LABEL}{}", note.display();
    send_this_path_item(operator: &str, item: &str) =>
        "Send {operator} this path item (after any hold), and end your turn:\n{item}";
    failed_at_start(error: &str) => "at `start`: {error}";

    // An operator's handoff, in the order in which things happen.
    step_start_path_items(in_hand: &str) =>
        "Run `handoff start PATH` for every path item, also one that comes meanwhile; wait for none. A \
         failure is recorded for the note; go on. Until the next step, approve a sender's suggestion at \
         once.\n{in_hand}";
    no_path_item_in_hand() => "None is in hand now.";
    step_hold(planner: &str, orchestrator: &str, names: &AgentNames) =>
        "Call {}, and send each of {planner} and {orchestrator} that is running a message that starts \
         `Hold:`. Tell the user once who holds, and that your successor's `Ready:` or their own word lifts it.",
        names.list_tool;
    hold_not_delivered(to: &str) => "{to} was not reached, so it does not hold.";
    held() =>
        "your operator is handing off. Keep your items, suggestions and path items to yourself until \
         `Ready:` or `Hold ended:`, and go on with other work.";
    step_closing(step: &str) => "Closing step (if it fails, note that and go on): {step}";
    no_items_after_the_save() =>
        "From the save on, handle no items: ask a latecomer to send again on `Ready:`.";
    step_if_called_off() =>
        "If the save or the start fails, or the user calls it off: run `handoff cancel`, and send each \
         holder a message that starts `Hold ended:`.";
    send_hold_ended(team: &Team) =>
        "Send a message that starts `Hold ended:` to each of: {}.", holders(team);
    send_ready(team: &Team, names: &AgentNames) =>
        "Send a message that starts `Ready:`, with your own ref from {} and the last item id that you have, \
         to each of: {}.",
        names.list_tool, holders(team);
    say_who_held(reminder: &str) => "Say who was holding. {reminder}";
    release_not_delivered(to: &str, names: &AgentNames) =>
        "{to} was not reached. Look for it in {} and try once more; then tell the user.", names.list_tool;
    still_holding(team: &Team) => "still holding: {}.", holders(team);
    hold_still_stands() =>
        "The operator's `Hold:` still stands: keep your items until `Ready:` or `Hold ended:`.";
    released(operator: &str) =>
        "the hold is over. Send {operator}, in id order, every item that it lacks: those after the last id \
         that it gives, and all that you kept.";

    // The Team section of a note.
    written_by(name: &str, pane: &str) => "Written by {}, in {pane}.", one_line(name, 200);
    no_pane() => "no tab or pane";
    milestone(milestone: &str) => "Milestone: {}", one_line(milestone, 200);
    next_item_id(id: &ItemId) => "Next item id: {}", one_line(id.as_str(), 220);
    own_kind(role: &TeamRole) => "Kind: {}", planner_kind(role);
    running_planner(name: &str, role: &TeamRole) => "Planner: {name}, {}", planner_kind(role);
    is_holding() => "Holding: the operator said `Hold:`, and has not yet said `Ready:`.";
    still_unanswered(item: &Item) =>
        "No answer was seen to question {} of {}:\n{}", commas(item.unanswered()), item.id, clip(&item.text, 1500);
    who_holds(team: &Team) => "Holding: {}", holders(team);
    failed_handoff(failure: &SenderFailure) =>
        "{FAILED_HANDOFF} of {}: {}", failure.sender, one_line(&failure.error, 400);
}

/// The forms of message that the session called `name` must know. A solo session needs none.
pub fn briefing(role: &TeamRole, name: &str, names: &AgentNames) -> Option<String> {
    if role.role == Role::Operator {
        Some(operators_briefing(name, &role.name_of(Role::Planner), &role.name_of(Role::Orchestrator), names))
    } else if role.sends_items() {
        Some(senders_briefing(name, &role.name_of(Role::Operator), names))
    } else {
        None
    }
}

/// A successor releases the holders with `Ready:`. An operator whose handoff ended uses `Hold ended:`.
pub fn release_owed(team: &Team, names: &AgentNames) -> String {
    if team.gave_the_hold { send_hold_ended(team) } else { send_ready(team, names) }
}

/// `planner-m7 (last item: planner-m7-3)` for each sender that holds.
pub fn holders(team: &Team) -> String {
    if team.holders.is_empty() {
        return "nobody".into();
    }
    commas(team.holders.keys().map(|holder| {
        let last = team.last_item_from(holder).map_or_else(|| "none".into(), |id| id.to_string());
        format!("{holder} (last item: {last})")
    }))
}

fn planner_kind(role: &TeamRole) -> &'static str {
    if role.initial { "initial" } else { "follow-up" }
}

impl fmt::Display for TeamRole {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.role {
            Role::Solo => self.role.fmt(f),
            role => write!(f, "{role} of {}{}", self.slug, if self.initial { ", initial" } else { "" }),
        }
    }
}

impl fmt::Display for UnknownRole {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&unknown_role())
    }
}

impl std::error::Error for UnknownRole {}
