//! Starting a successor, closing the old pane, and all that can go wrong with either.

use super::AgentNames;
use crate::session::client::Pane;
use crate::session::ids::SessionId;
use crate::session::role::Role;
use crate::session::succession::{Reason, Refusal, Setback};
use crate::text::{commas, one_line};
use std::fmt;
use std::path::Path;

sentences! {
    // `start` and `close`, when all goes well.
    taken_over(session: &SessionId, pane: &Pane, next: &str) => "Session {session} has taken over, in {pane}. {next}";
    own_pane_closes() =>
        "This pane closes when your turn ends. Run nothing more, and reply with your closing words for the user, \
         in a line or two. The successor passes them on.";
    attach_with(command: &str) => "Tell the user that `{command}` shows it.";
    own_session_stays() => "This session is retired and can be closed. Run nothing more, and say so.";
    open_it_yourself(multiplexers: &str, prompt: &str) =>
        "This is not {multiplexers}, so nothing was started. Add --background, or give a new session this prompt:\n{prompt}";
    cannot_extend_flag(flag: &str) =>
        "a background session needs additions to {flag}, whose file cannot be read or has rules relative to itself";
    no_background(names: &AgentNames) => "{} cannot run a session in the background", names.product;
    no_background_id(output: &str) => "the client did not say which background session it started: {}", one_line(output, 200);
    nothing_left() =>
        "The work is done and nothing is open, so no successor was started and this pane stays. Tell the user; \
         `handoff start` starts one all the same.";
    left_out(names: &[String]) =>
        "the successor runs without these flags and restrictions of the old session, which could not be passed on: {}",
        one_line(&commas(names), 1500);
    check_on(rule: &str, names: &AgentNames) => "any check on what {} allows by {rule}", names.product;
    has_no_messaging(role: Role, names: &AgentNames) =>
        "a team's {role} cannot hand off to {}, which has no messaging between sessions", names.product;
    nobody_asked_for(names: &AgentNames, skill: &str) =>
        "work goes to {} only when the user types `{skill} --with {}`, or names it as quota.continue_with in their own settings", names.product, names.program;
    would_lift(restrictions: &[String], names: &AgentNames, skill: &str) =>
        "{} has no equal of these restrictions, so only the user can send the work there, by typing `{skill} --with {}`: {}", names.product, names.program, commas(restrictions);
    environment_unknown() => "the old client's environment could not be read, so the successor has only the multiplexer's";
    goal_passed_on() => "this session is retired, and its goal has passed to its successor";
    senders_pane_closes() => "The old pane closes once it is idle; do not wait for that.";
    close_is_armed(pane: &Pane) =>
        "This session's {pane} closes when the turn ends: reply in one line, and run nothing more.";
    go_on_by_hand(multiplexers: &str, prompt: &str) =>
        "This session is not in {multiplexers}, so nothing was started. Tell the user: type /clear, which \
         loads the note. Or, in any new session:\n{prompt}";
    typed_during_handoff() =>
        "your handoff is under way. Take this into the note and go on, or run `handoff cancel` if the user \
         calls it off.";

    // `start` is refused, or fails.
    not_saved_here(note: &Path) =>
        "no session here saved {}; open a session yourself and run `handoff resume` on it", note.display();
    not_yours_to_start(author: &SessionId) =>
        "that note is session {author}'s; only that session, or its operator if it is a sender, can start its \
         successor";
    changed_after_save(note: &Path) =>
        "{} changed after it was saved; save it again with `handoff save --from` and that path", note.display();
    nothing_started() =>
        "no successor was started, and the old session keeps the work; mend this and run `handoff start` \
         again with the same flags, or type /clear there to go on from the note";
    program_not_found(program: &str, settings: &Path) =>
        "`{program}` was not found on PATH; install it, or give its path as start.program in {}", settings.display();
    needs_a_multiplexer(multiplexers: &str, names: &AgentNames) =>
        "{} can be started only from inside {multiplexers}; or open `{}` yourself and type `{} --resume`",
        names.product, names.program, names.skill;
    no_such_folder(folder: &Path) => "the folder {} does not exist", folder.display();
    launch_failed(why: &str, pane: &Pane, last_lines: &str) =>
        "{why}\nThe new {pane} is left to the user, and a session that starts there late stands down. Its last \
         lines:\n{last_lines}\nTell the user. To go on: deal with what it shows, close it, and run `handoff \
         start` again with the same flags; or type /clear in the old session.";
    screen_unreadable(error: &anyhow::Error) => "(not readable: {error:#})";

    // What the new pane shows if it cannot become the successor.
    launched_by_hand() => "`handoff launch` is run by `handoff start`, not by hand";
    launch_is_spent() => "this launch was cancelled or already used";
    pane_can_be_closed() => "the old session keeps the work, and this pane can be closed";

    // Why a handoff ended.
    never_acknowledged() => "its successor never acknowledged";
    exited_early() => "the new client exited before it acknowledged";
    timed_out(seconds: u64) =>
        "the new client did not acknowledge within {seconds} s; it may be showing a dialog";
    was_cancelled() => "it was cancelled";
    successor_exited(successor: &SessionId) =>
        "session {successor}, which took it over, has exited; `handoff start` starts another";
    taken_back() => "the work was taken back meanwhile";
    takeover_failed(error: &anyhow::Error) =>
        "this session could not settle whether it has another session's work ({}). Do none of that work until \
         `handoff resume` succeeds; `handoff doctor` may say more.",
        crate::text::error_line(error, 300);
    resumed_here() => "this session resumed the work";

    // `cancel`.
    cancelled() => "Cancelled. This session keeps the work, and its pane stays open.";
    launch_cancelled() =>
        "Cancelled. This session keeps the work. The new pane is left to the user, and a session that starts \
         there stands down.";
    nothing_to_cancel() => "No handoff is under way.";

    // Why the old pane stays open.
    close_needs_a_note(names: &AgentNames) =>
        "this session has saved no note, so its pane stays open; run {} first", names.skill;
    close_by_hand() => "the pane stays open; close it by hand";
    unattended() => "an unattended session, which a script runs, does not own a pane";
    client_is_busy() => "its client is still busy";
    client_has_exited() => "its client has already exited";
    pane_is_gone(pane: &Pane) => "{pane} is gone, or its id now names another pane";
    turn_not_finished() => "its session had not finished its turn";
    cannot_detach(command: &str) => "cannot detach `handoff {command}`; run `handoff doctor`";

    // What the two sessions are told afterwards.
    old_pane_is_open(old: &SessionId, pane: &Pane, why: &str, last_lines: &str) =>
        "Tell the user once, in your first reply, and close nothing yourself: the old session, {old}, is still \
         open in {pane} ({why}). Its last lines:\n{last_lines}";
    old_pane_may_be_open(old: &SessionId, pane: &Pane, why: &str, error: &anyhow::Error) =>
        "Tell the user once, in your first reply, and close nothing yourself: the old session, {old}, may \
         still be open in {pane}, which cannot be read ({why}; {error:#}).";
    not_taken_over(why: &str, old: &SessionId) =>
        "this session did not take over ({why}), and session {old} keeps the work";
    stand_down(fact: &str) =>
        "Stand down: {fact}. Do nothing that the note asks, change no file and message nobody. Say so in one \
         line, and that the user can close this pane.";
    stood_down(fact: &str) => "{fact}. This pane can be closed.";
    retired(owner: &str) =>
        "this session is retired. Session {owner} has the work and all open items. Do none of it here; point \
         the user there. They can close this pane, or have you run `handoff resume --take` to take the work back.";
}

impl fmt::Display for Setback {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::HandoffEnded(why) => write!(f, "The handoff ended: {why}. This session keeps the work."),
            Self::PaneStaysOpen(why) => {
                write!(f, "This pane stays open: {why}. Run `handoff close` to close it later.")
            }
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::UserTyped => f.write_str("the user typed in it"),
            Self::Interrupted => f.write_str("the user pressed Esc"),
            Self::ApiError => f.write_str("the turn ended in an API error"),
            Self::LiveJobs(jobs) => {
                let jobs = commas(jobs.iter().map(|job| format!("{} {}", job.kind, job.id)));
                write!(f, "it has live background work ({jobs})")
            }
            Self::Recorded(why) => f.write_str(why),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoNote => f.write_str("this session has saved no note; use the handoff skill first"),
            Self::Launching => {
                f.write_str("a successor is already starting; wait for it, or run `handoff cancel`")
            }
            Self::HandedTo(session) => write!(
                f,
                "session {session} has taken over this work; continue there, or take it back with `handoff \
                 resume --take`"
            ),
            Self::NotThisLaunch => f.write_str("that launch was revoked"),
            Self::NoteChanged => f.write_str("the note changed after it was saved; save it again"),
            Self::TooLate => f.write_str("the time for the successor to acknowledge ran out"),
            Self::NotHanded => f.write_str("the work is not with that session"),
            Self::NotArmed => f.write_str("no close is armed"),
            Self::AlreadyClosing => f.write_str("the pane is already closing"),
        }
    }
}

impl std::error::Error for Refusal {}
