//! Compaction, the automatic mode, and work that was left unfinished.

use super::AgentNames;
use crate::session::auto::MOST_IDLE_HANDOFFS;
use crate::text::{one_line, shell_word};
use chrono::TimeDelta;
use std::path::Path;

sentences! {
    steer_summary() =>
        "Keep, in the user's own words, every requirement, constraint and correction that they gave. Keep what was \
         decided or rejected and why, each open question, the step in hand, and what has and has not been verified.";
    recap_opening() =>
        "handoff: the conversation was compacted. What follows is exact, the newest first, and goes before the \
         summary where they differ. `handoff recall WORDS` searches all that was said.";
    took_up(note: &Path) => "This session took up the note {}.", note.display();
    saved_earlier(note: &Path) => "This session saved the note {}, whose decisions and loose ends are below too.", note.display();
    loose_ends_heading() => "Inherited loose ends and unfinished tasks";
    decisions_heading() => "Inherited decisions";
    items_heading() => "Items still open";

    auto_on() =>
        "Automatic mode is on: this session and its successors hand off by themselves at every level. \
         `handoff auto --off` ends it.";
    auto_off() => "Automatic mode is off.";
    auto_stalled() =>
        "automatic mode has ended, because {MOST_IDLE_HANDOFFS} handoffs in a row brought no change in git, counts or \
         items. `handoff auto` starts it again.";
    keep_working() =>
        "No successor can be started from here, and nobody asked for one. The note is saved in case this session \
         ends. Go on with the work in this session.";
    nowhere_to_start() => "there was nowhere to start a successor";

    wake_summary() => "Continuing from the handoff note";
    wake_prefix() => "handoff:";
    go_on_from(note: &Path) => "Go on with the work from the note that was just loaded, {}.", note.display();
    loaded_and_going_on(note: &Path) => "loaded the note {}, and going on from it.", note.display();
    not_loaded(name: &str, names: &AgentNames) =>
        "the note {name} was not loaded, because a prompt was typed after its save. `{} --resume {}` loads it.",
        names.skill, shell_word(name);

    unfinished_note(name: &str, since: TimeDelta, goal: &str, names: &AgentNames) =>
        "unfinished work, {name}, from {} ago: {} Run `{} --resume {}`.",
        age(since), one_line(goal, 100), names.skill, shell_word(name);
    unfinished_session(name: &str, since: TimeDelta, goal: &str, command: &str) =>
        "session {name} stopped in mid-turn {} ago: {} Run `{command}`.", age(since), one_line(goal, 100);
    was_rescued(name: &str) => "Session {name} stopped in mid-turn with no note, so this one was made from its transcript.";
    earlier_note(note: &Path) => "Read the note that the session had before this one, for its goal: {}", note.display();
    nothing_unfinished() =>
        "this project has no unfinished work that nobody took over; name a note from `handoff list`";
    no_such_session(name: &str) => "there is no ledger or transcript of a session that is called {name:?} or whose id starts so; `handoff board --all` lists them";
    several_sessions(choices: &str) => "more than one session fits; name one of these: {choices}";
}

/// `40s`, `12m`, `9h` or `3d`.
pub fn age(span: TimeDelta) -> String {
    match span.num_seconds().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}
