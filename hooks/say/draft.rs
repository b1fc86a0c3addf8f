//! What `handoff draft` tells the model, and what `handoff rescue` writes in a model's place.

use super::AgentNames;
use crate::session::ids::{SessionId, Slug};
use crate::text::plural;
use std::path::Path;

sentences! {
    opening(path: &Path, slug: &Slug) =>
        "Write the note to: {}\nIts slug, the name it is saved under, is {slug}.", path.display();
    draft_is_there() => "An unsaved draft is already there: read it first, and keep what still holds.";
    not_a_handoff() => "those words ask for something other than a handoff; `handoff --help` lists the commands";
    guidance(words: &str) => "The user's guidance for this note: {words}";
    step_write(names: &AgentNames) =>
        "Write the note to that path with the {} tool, in the template's form.", names.write_tool;
    step_save(command: &str, when: &str) => "Run `{command}` {when}. If it names lines to mend, mend them and run it again.";
    with_the_write() => "in the same response, straight after the write";
    after_the_write() => "once the write has succeeded";
    for_openspec() => "Add `--openspec ID` if the work is an OpenSpec change, whose tasks stay there.";
    step_end() => "End your turn as that command says, and pass on any warning.";
    template_heading() => "Template";
    about_the_front_matter() =>
        "`status` is in-progress; blocked if the goal waits on someone else; done once `Done when` holds. `on-resume` is \
         continue if you are in the middle of work, and wait if the next move is the user's or nothing is left.";

    users_words_heading() => "The user's words";
    /// A rewind shows in a transcript only once the next prompt has been written there.
    may_be_rewound() => "(If the last of these are not in your conversation, the user rewound them: leave them out.)";
    answered(question: &str, answer: &str) => "Asked \"{question}\", answered: {answer}";
    on_refusing(words: &str) => "On refusing a tool call: {words}";
    relayed(operator: &str, words: &str) => "Through {operator}: {words}";
    files_heading() => "Files changed";
    asked_heading() => "Your own questions that have no answer (save adds these)";
    loose_ends_heading() =>
        "Loose ends, the newest first (save carries these; to end [L-1a2b3c], write `- Done: L-1a2b3c` under Items)";
    goal_heading() => "The live goal (it passes to the successor)";
    jobs_heading() => "Live background work: end each and note how to restart it, or name those that stay";
    posts_heading() => "Issues posted (save adds these)";
    items_heading() => "Open items from other sessions (save adds these in full)";
    decisions_heading() =>
        "Inherited decisions, the newest first (save carries these; to drop [D-1a2b3c], write `- Retired: D-1a2b3c, why`)";
    earlier_note_heading() => "Your earlier note, which this one replaces";
    repeat_earlier_note(name: &str) =>
        "Repeat what still holds of it, above all its decisions: `handoff show {name}`";
    transcript_unread(error: &anyhow::Error) => "Not available, so rely on the conversation: {error:#}.";
    left_out(count: usize, command: &str) => "({count} more left out; see `{command}`.)";
    prompts_left_out(count: usize) =>
        "({} left out, and a long one is cut at `…`; `handoff recall WORDS` searches them all.)",
        plural(count, "prompt");
    scheduled_job(schedule: &str, prompt: &str) => "scheduled job, {schedule}: {prompt}";

    rescued_goal(users_words: &str) =>
        "This note is machine-made: the session ended without one, and no model wrote or checked it.\n\n\
         {users_words}Done when: the user confirms that what they asked for is finished.";
    rescued_next(last_reply: &str) =>
        "{last_reply}1. Compare `git status` and `git log` with the user's words, to see what is left.\n\
         2. Use `handoff recall WORDS` for anything that was said.";
    last_reply_heading() => "The session's last reply";
    rescued_from_ledger_alone(error: &anyhow::Error) => "the note has only what the ledger knows: {error:#}";
    no_trace_of(session: &SessionId) =>
        "there is no ledger or transcript of session {session}; `handoff status --all` lists the sessions";
    still_running(session: &SessionId, names: &AgentNames) =>
        "session {session} is still running; use {} in it", names.skill;
    nothing_to_rescue() =>
        "no session of this project ended without a note; name one (`handoff status --all` lists them)";
}
