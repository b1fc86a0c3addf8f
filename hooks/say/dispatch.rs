//! Handing work down to a cheaper model: the gate, the route, the record and the token report.

use crate::session::gate::Objection;
use crate::text::{one_line, plural};
use std::path::Path;

sentences! {
    gate_stopped(objections: &[Objection]) =>
        "The dispatch gate stopped this spawn. {} Then spawn it again.", all_of(objections);
    gate_let_through(objections: &[Objection]) =>
        "the dispatch gate let this spawn run; for the next one: {}", all_of(objections);
    names_no_model(hand: &str) => "It names no model, so it would run on the lead's. Add model: \"{hand}\".";
    names_the_leads_model(hand: &str) => "It names the lead's own model. Use model: \"{hand}\".";
    names_no_file() =>
        "It may change things and names no dispatch file. Write one with `handoff dispatch new NAME` and give \
         its path in the prompt, or start the prompt with \"Read-only:\" if it changes nothing.";

    file_is_missing() => "The dispatch file that it names does not exist. Give the path that `handoff dispatch new` printed.";

    // The route, and the reasons for it.
    route_lead(reason: &str) => "lead: edit it yourself, as {reason}.";
    route_inline(channel: &str, reason: &str) =>
        "inline: do it solo, or give {channel} an inline prompt, as {reason}.";
    route_dispatch(channel: &str, reason: &str) =>
        "dispatch: write a spec with `handoff dispatch new NAME`, for {channel}, as {reason}.";
    a_subagent(model: &str) => "a subagent with model {model}";
    default_channel(model: &str) => "subagent, model {model}";
    writes_much(lines: u32) => "it writes {lines} lines or more";
    reads_much(lines: u32) => "it reads {lines} lines or more";
    outlives_the_session() => "it must outlive this session";
    is_one_of_several() => "it is one of several";
    runs_in_parallel() => "it changes files in parallel with other work";
    needs_a_queue(minutes: u32) => "it runs over {minutes} minutes or across repositories";
    is_tiny(lines: u32) => "it changes at most {lines} lines";
    is_small() => "it is too small to pay for a spec file";

    // The workspace and its files.
    made(board: &Path) => "Made {}", board.display();
    kept(board: &Path) => "Kept the existing {}", board.display();
    none_yet() => "No dispatches yet.";
    status_is(name: &str, status: &str) => "{name} is {status}";
    no_workspace(folder: &Path) =>
        "there is no dispatch workspace in {}; run `handoff dispatch init`, or give --dir", folder.display();
    not_in_a_workspace(file: &str) =>
        "{file} is not in a workspace's dispatch/ folder; run `handoff dispatch init`";
    no_such_file(path: &Path) =>
        "there is no dispatch file {}; `handoff dispatch list` shows them", path.display();
    no_status_line(path: &Path) =>
        "{} has no `> Status:` line; add `> Status: pending` under its title", path.display();
    unknown_status(text: &str) =>
        "{:?} is not a status; use pending, running, returned, accepted, rework, rework-N or abandoned",
        one_line(text, 40);

    // Why a dispatch cannot be accepted.
    not_filled_in(name: &str) =>
        "{name} is not ready to send; write its `## Task`, and put a command in its `## Verify` block";
    workspace_changed(name: &str) =>
        "the Workspace of {name} was changed after it was sent; put it back, or send it anew with \
         `handoff dispatch set {name} rework`";
    no_new_evidence(name: &str) => "{name} has no new evidence since its rework; add it with --evidence";
    no_evidence(name: &str, section: &str) =>
        "{name} has no returned evidence; put it under `## {section}`, or give --evidence";
    never_sent(name: &str) =>
        "{name} was never sent; set it to running or returned, then run `handoff dispatch verify {name}`";
    block_changed(name: &str) =>
        "the Verify block of {name} was changed after it was sent; put it back, or send the new one with \
         `handoff dispatch set {name} rework`";
    no_passing_run(name: &str) =>
        "{name} has no passing run of its Verify block; run `handoff dispatch verify {name}`";

    // `verify`.
    no_block(path: &Path) => "{} has no bash block with a command under `## Verify`; add one", path.display();
    block_too_long(most: usize) =>
        "the Verify block has over {most} lines; move them to a script, and call that";
    no_workdir(folder: &Path) =>
        "the workspace {} does not exist, so nothing was run; mend the `> Workspace:` line, or give --workdir",
        folder.display();
    would_run(folder: &Path, commands: &[String]) =>
        "Would run in {}:\n$ {}", folder.display(), commands.join("\n$ ");
    interrupted() => "interrupted; nothing was recorded";
    exited(code: i32, seconds: f64) => "exit {code} in {seconds:.1} s";
    timed_out(seconds: f64) => "timed out after {seconds:.1} s";
    killed(seconds: f64) => "killed after {seconds:.1} s";
    run_proves_nothing() =>
        "the Verify block or its folder is not the one that was sent, so this run cannot support `accepted`";
    tree_unchanged() =>
        "the work tree has not changed since this dispatch was sent, and a block that passed before the work \
         proves nothing";
    not_a_repository() => "git: not a repository";
    git_position(branch: &str, head: &str, uncommitted: usize) =>
        "git: {branch} at {head}, {} uncommitted", plural(uncommitted, "path");
    passed(passed: usize, all: usize, folder: &Path) => "{passed} of {all} passed, in {}", folder.display();
    failed(count: usize) => "{} failed", plural(count, "command");

    // `tokens`.
    time_forms() => "write it as 2026-12-25, '2026-12-25 14:00' or 2026-12-25T14:00:00Z";
    no_transcript_of(session: &str) =>
        "there is no transcript of session {session}; give its path, or see `handoff status --all`";
    no_responses() => "no response was found; check the file and the period";
}

fn all_of(objections: &[Objection]) -> String {
    let words = objections.iter().map(|objection| match objection {
        Objection::NoModel { hand } => names_no_model(hand),
        Objection::LeadsOwnModel { hand } => names_the_leads_model(hand),
        Objection::NoDispatchFile => names_no_file(),
        Objection::DispatchFileMissing => file_is_missing(),
    });
    words.collect::<Vec<_>>().join(" ")
}
