//! `install` and `uninstall`.

use super::AgentNames;
use std::path::Path;

sentences! {
    // Each change, as it is listed under `Done:` or `Would:`.
    write(path: &Path) => "write {}", path.display();
    link(path: &Path) => "link {}", path.display();
    remove(path: &Path) => "remove {}", path.display();
    move_aside(path: &Path, backup: &Path) => "move {} to {}", path.display(), backup.display();
    put_back(path: &Path) => "put back your own {}", path.display();
    add_entries(settings: &Path) => "add the hooks and permission rules to {}", settings.display();
    remove_entries(settings: &Path) => "take the hooks and permission rules out of {}", settings.display();

    already_installed() => "Already installed; nothing changed.";
    not_installed() => "Not installed; nothing changed.";
    allowed(rules: &[String]) => "Allowed without a prompt:\n  {}", rules.join("\n  ");
    start_a_session(names: &AgentNames) =>
        "Start a new {} session to use it. `handoff doctor` checks the install.", names.product;
    trust_the_hooks(names: &AgentNames) =>
        "Start `{}` once, and trust the handoff hooks when it asks (or with /hooks). Only you can do that.", names.program;
    also_available(names: &AgentNames) => "{} is here too; `handoff install --{}` adds handoff to it.", names.product, names.program;
    arguments_follow(names: &AgentNames, command: &Path) =>
        "The arguments are the words after `{}`. If `handoff` is not on PATH, it is {}.",
        names.skill, crate::text::shell_word(&command.to_string_lossy());
    segment_hint() => "Your own status line stays; `handoff statusline --segment` prints our part for it.";
    outside_the_sandbox(patterns: &[String]) => "Run outside the sandbox:\n  {}", patterns.join("\n  ");
    merge_by_hand(settings: &Path) => "nothing runs until these entries are merged into {}", settings.display();
    not_linked(link: &Path, error: &anyhow::Error, command: &Path) =>
        "{} could not be linked ({error:#}); the command is {}.", link.display(), command.display();
    link_is_taken(link: &Path, command: &Path) =>
        "{} is something else and was left; the command is {}.", link.display(), command.display();
    ledgers_stay(folder: &Path) =>
        "The ledgers stay in {}; --purge takes them too. Notes always stay.", folder.display();

    executable_missing(path: &Path) =>
        "{} is missing; build all four executables, or run ./install", path.display();
    cannot_move(path: &Path, backup: &Path) =>
        "cannot move {} to {}; move it away yourself and try again", path.display(), backup.display();
    receipt_damaged(path: &Path) =>
        "{} is damaged; remove it and try again (permission rules will then be left in place)", path.display();
    receipt_too_new(path: &Path) =>
        "{} was written by a later release of handoff; use that release", path.display();
    hooks_not_active() =>
        "the hooks are not active; `handoff install --no-settings` prints the entries to add yourself";

    // Why the agent's settings file cannot be edited.
    cannot_edit(settings: &Path) => "nothing was changed: cannot edit {}", settings.display();
    not_utf8() => "it is not UTF-8; save it as UTF-8";
    not_json(error: &str) =>
        "it is not valid JSON ({error}); the client ignores the file too, so mend it and try again";
    unreadable(error: &str) => "it cannot be read ({error})";
    not_a_json_object() => "it does not hold a JSON object";
    wrong_type(name: &str, line: usize, wanted: &str) =>
        "{name:?} on line {line} is not {wanted}; mend it and try again";
}
