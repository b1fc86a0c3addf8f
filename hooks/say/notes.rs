//! Notes: their checks, the sections that `save` adds, the folder that keeps them, and `recall`.

use crate::session::ids::{ItemId, SessionId};
use crate::session::role::{Role, TeamRole};
use crate::text::{one_line, plural, shell_word};
use std::path::Path;

/// A pasted prompt that has these words before a path is a request to resume that note.
pub const PROMPT_MARK: &str = "from this handoff note: ";

sentences! {
    // What keeps a draft from being saved.
    not_saved(findings: &str) => "the note was not saved; mend these lines and save again:\n{findings}";
    finding(line: usize, message: &str) => "  line {line}: {message}";
    section_missing(name: &str) => "there is no `## {name}` section; add it (`none` is fine)";
    section_empty(name: &str) => "`## {name}` is empty; fill it in, or write `none`";
    no_done_when() => "`## Goal` has no `Done when:` line; end it with a result that can be checked";
    placeholder() => "this is still a placeholder; replace it with the facts, or `none`";
    holds_a_secret(kind: &str) => "this holds what looks like a secret ({kind}); remove it and say where it is kept";
    never_closed() => "a code fence or an HTML comment is never closed; close it";
    unknown_status() => "the statuses are in-progress, blocked and done";
    unknown_on_resume() => "on-resume is continue or wait";
    unreadable_time() => "write the time as 2026-12-25T15:30:12+01:00";
    bad_openspec() => "the draft's `openspec` is not a change id";
    no_draft(path: &Path) =>
        "there is no draft at {}; run `handoff draft` and write the note there", path.display();
    draft_is_outside(path: &Path, draft: &Path) =>
        "{} is outside the project and the drafts folder; write the note to {}, or give it on stdin with --from -",
        path.display(), draft.display();

    // What `save` reports.
    saved(path: &Path) => "Saved {}", path.display();
    next_prompt(prompt: &str) => "The next session's prompt, which `handoff start` uses:\n{prompt}";
    too_long(lines: usize, advised: usize) => "the note has {lines} lines; about {advised} read best";
    role_section_missing(role: Role, section: &str) => "the {role}'s note has no section on {section}";
    retired(name: &str, text: &str) => "Retired {name}, which later notes will not carry: {}", one_line(text, 200);
    please_merge(count: usize, bytes: usize, advised: usize) =>
        "the {count} inherited decisions and loose ends take {bytes} bytes, and about {advised} read best. Merge \
         related ones: write one new bullet, and retire those that it replaces. Retire what no longer holds";
    retired_nothing(name: &str) => "no inherited decision or loose end is called {name}, so that line retired nothing";
    dropped_decision(decision: &str) =>
        "your last save had this decision or loose end, and this one does not; if it still holds, add it and save again: {}",
        one_line(decision, 200);
    git_would_track(pattern: &str, exclude: &Path) =>
        "git would track this note. Give the user this command, which keeps notes out of commits: echo {} >> {}",
        shell_word(pattern), shell_word(&exclude.to_string_lossy());
    saved_but_not_recorded(path: &Path) =>
        "the note is at {}, but the ledger could not record it", path.display();

    // What `save` writes into a note.
    redacted(kind: &str) => "[redacted: {kind}]";
    written_by(session: &SessionId) =>
        "Written by session {session}; `handoff recall WORDS` searches what was said there.";
    jobs_unknown(error: &anyhow::Error) => "This list may be incomplete: {}", crate::text::error_line(error, 300);
    live_job(id: &str, what: &str) => "Live in the old session at the save: {id} ({what})";
    unfinished_dispatch(path: &Path, status: &str) =>
        "Unfinished dispatch: {} ({status}); `handoff dispatch resume` prints it", path.display();
    and_more(count: usize, command: &str) => "… and {count} more; see `{command}`";
    prompt_role(name: &str, role: &TeamRole) => "You are {name}, the {} of team {}.", role.role, role.slug;
    prompt_next_item(milestone: &str, id: &ItemId) =>
        "The milestone is {milestone}, and your next item id is {id}.";
    prompt_continue(path: &Path) => "Continue the work {PROMPT_MARK}{}", path.display();
    prompt_wait(path: &Path) => "Say where things stand {PROMPT_MARK}{}", path.display();
    task(subject: &str, description: &str) =>
        "Unfinished task: {subject}{}", if description.is_empty() { String::new() } else { format!(" ({description})") };
    was_retired(name: &str, text: &str) => "{name} no longer holds. It said: {text}";

    // The folder of notes.
    none_in(folder: &Path) => "No notes in {}.", folder.display();
    removed(path: &Path, kept_as: &str) =>
        "Removed {}. `handoff restore {}` brings it back.", path.display(), shell_word(kept_as);
    restored(path: &Path) => "Restored {}", path.display();
    no_note_at(path: &Path) => "there is no note at {}; `handoff list` shows the notes here", path.display();
    no_note_called(name: &str, folder: &Path) =>
        "there is no note called {name:?} in {}; `handoff list` shows them", folder.display();
    no_note_for(role: Role, folder: &Path) =>
        "there is no note for this {role} session in {}; name one from `handoff list`, or write one with \
         `handoff rescue`",
        folder.display();
    newest_is_unknown(fault: &str) => "the newest note is not known ({fault}); mend that, or name a note";
    none_in_history(name: &str) =>
        "no replaced or removed note is called {name:?}; `handoff list --all` shows them";
    not_a_note(reference: &str) => "{reference} is not a note: its name does not end in .md, and it has no Goal section";
    is_outside(reference: &str, project: &Path) =>
        "{reference} is outside the project and its notes folder, and no session here saved it; copy it into {}",
        project.display();
    not_in_folder(path: &Path, folder: &Path) =>
        "{} is not in the notes folder, {}; nothing was removed", path.display(), folder.display();
    folder_leads_outside(folder: &Path, target: &Path) =>
        "{} leads outside the project, to {}; remove the link, or name that folder as notes.folder in your own \
         config.toml",
        folder.display(), target.display();
    folder_is_a_link(link: &Path) =>
        "{} is a link, and no write follows a link in a project; remove it, or name its target as \
         notes.folder in your own config.toml",
        link.display();
    too_many_called(name: &str) => "too many notes are called {name}; remove some with `handoff rm`";
    too_large(most_mib: u64) =>
        "the note would be over the limit of {most_mib} MiB; close the items that are done";

    // `recall`.
    give_words(most: usize) => "give 1 to {most} words to search for";
    transcript_is_gone(sessions: &str) => "no transcript is left of session {sessions}";
    nothing_recalled(searched: usize) =>
        "Nothing like that was said: no message in {} has even half of the words.", plural(searched, "transcript");
    partly_recalled(words: usize) => "No message has all the words; these have {words} of them.";
    older_matches(count: usize) => "({count} older matches left out; add a word, or raise --limit.)";
    sessions_back(count: usize) => "{} back", plural(count, "session");
    this_session() => "this session";
}

/// The first `most` entries as a Markdown list, and a line that names the command that shows the rest.
pub fn list(entries: impl IntoIterator<Item = String>, most: usize, command: &str) -> String {
    let mut entries = entries.into_iter();
    let mut shown: Vec<String> = entries.by_ref().take(most).collect();
    match entries.count() {
        0 => {}
        more => shown.push(and_more(more, command)),
    }
    crate::text::markdown::bullets(shown)
}
