//! What a session is told when it takes up a note.

use super::AgentNames;
use crate::session::ids::{ItemId, SessionId};
use crate::text::{one_line, plural, shell_word};
use std::path::Path;

sentences! {
    heading(path: &Path) => "Handoff note: {}", path.display();
    loaded_after_clear(path: &Path) => "loaded the note {}. Say \"continue\" to go on from it.", path.display();
    newer_note_is_used(newer: &Path, given: &Path) =>
        "A newer note of the same role and slug was saved here, so {} is used in place of {}.",
        newer.display(), given.display();
    may_be_a_newer_note(error: &anyhow::Error) =>
        "There may be a newer note, but the given one is used: {error:#}.";
    unreadable_line(line: usize, reason: &str) => "Line {line} of the note could not be read: {reason}.";
    already_taken(owner: &SessionId) =>
        "Session {owner} has already taken over this work and may be running, so its items stay there. Tell \
         the user; `handoff resume --take` takes them.";
    cut_here(path: &Path, line: usize, names: &AgentNames) =>
        "[Cut here. Before you go on, read the whole note from line {line} on, with the {} tool: {}. `handoff item \
         show ID` prints any open item.]",
        names.read_tool, shell_word(&path.to_string_lossy());
    may_be_cut(path: &Path, names: &AgentNames) =>
        "This is long. If it reaches you cut, read {} with the {} tool, and see `handoff item list` and `git log`.",
        path.display(), names.read_tool;

    duties_heading() => "In your first reply";
    give_the_path(path: &Path) => "Give the note's path: {}", path.display();
    keep_to(section: &str) => "From now on, follow the {section} as well as the Decisions.";
    still_open(section: &str) => "The {section} are still open, as well as the Items.";
    carry_on() => "The work was under way. Go on with Next, without asking whether to.";
    only_report() =>
        "The last session was waiting for the user. Say where things stand, and stop. Start nothing under Next \
         until they ask.";
    author_went_on(prompt: &str, reply: &str) =>
        "The note's session went on after saving it, so Next may be done or called off. What came later goes first: \
         check git, and use `handoff recall WORDS`. The user's last words there: {:?}. Its last reply: {:?}.",
        crate::text::one_line(prompt, 500), crate::text::one_line(reply, 500);
    live_goal(condition: &str) =>
        "The user's goal is not yet met: {}. If it is not set in this session, tell them.", one_line(condition, 500);
    give_closing_words(words: &str) =>
        "Give the user the old session's closing words, which are lost with its pane:\n{words}";
    show_unshown(ids: &str) =>
        "Show the user these items, which were answered without them, by id and answer: {ids}.";
    tell_of_failures() => "Tell the user of each failed handoff under Team.";
    next_item(id: &ItemId) => "Your next item id is {id}.";
    open_items_heading() => "Items open now";
    no_open_item() => "This session has no open item.";
    late_items_heading() => "Items that came or changed after the save";

    repository_heading() => "The repository now (where it differs, trust git over the note)";
    not_a_repository() => "This folder is not a git repository.";
    in_worktree(worktree: &Path) => "The work is in the worktree {}.", worktree.display();
    detached_head() => "a detached HEAD";
    branch_changed(now: &str, then: &str) =>
        "The branch is now {}; the note was written on {}.", one_line(now, 200), one_line(then, 200);
    no_commit_yet() => "The repository has no commit yet.";
    note_has_no_commit(head: &str) => "HEAD is {head}; the note recorded no commit.";
    commit_is_unknown(head: &str, noted: &str) =>
        "HEAD is {head}; the note's commit, {}, is not in this repository.", one_line(noted, 60);
    no_commits_since(head: &str) => "No commits since the note; HEAD is {head}.";
    commits_since(count: usize, commits: &str) => "{} since the note:\n{commits}", plural(count, "commit");
    commits_lost(count: usize, noted: &str) =>
        "HEAD lacks {} that the note's commit, {noted}, had: history was rewritten, or this is another branch.",
        plural(count, "commit");
    uncommitted_now(paths: &str) => "Uncommitted now:\n{paths}";
    files_gone(paths: &str) => "Named in the note and now gone:\n{paths}";
}
