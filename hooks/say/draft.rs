//! What `handoff draft` tells the model, and what `handoff rescue` writes in a model's place.

use super::AgentNames;
use crate::session::ids::{SessionId, Slug};
use crate::text::plural;
use std::path::Path;

sentences! {
    opening(path: &Path, slug: &Slug) =>
        "Write the note to: {}\nIts slug, the name it is saved under, is {slug}.", path.display();
    draft_is_there() => "An unsaved draft is already there: read it first, and keep what still holds.";
    step_write(names: &AgentNames) =>
        "Write the note to that path with the {} tool, in the template's form.", names.write_tool;
    step_save() => "Run `handoff save`. If it names lines to mend, mend them and run it again.";
    for_openspec() => "Add `--openspec ID` if the work is an OpenSpec change, whose tasks stay there.";
    step_start() =>
        "Run `handoff start`, unless the user gave --stay. Then end your turn as it says, and pass on any \
         warning from `save`.";

    template_heading() =>
        "Template (status: in-progress; blocked if no action is possible; done once `Done when` holds)";
    users_words_heading() => "The user's words";
    files_heading() => "Files changed with the editing tools, the latest first";
    jobs_heading() => "Live background work: end each and note how to restart it, or name those that stay";
    posts_heading() => "Issues posted (save adds these)";
    items_heading() => "Open items from other sessions (save adds these in full)";
    decisions_heading() =>
        "Inherited decisions (save carries these; to drop [D-1a2b3c], write `- Retired: D-1a2b3c, why`)";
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
        "{last_reply}1. Compare `git status` and `git log` with the user's words, and ask what is left.\n\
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
