//! `handoff dispatch` and the gate.

use crate::support::{Kind, Lab, Mux, Ran, assert_has, assert_lacks, executable, note, system, wait_for};
use serde_json::{Value, json};
use std::path::PathBuf;

fn dispatch(lab: &Lab, line: &str) -> Ran {
    lab.cli(&["dispatch"].into_iter().chain(line.split(' ')).collect::<Vec<_>>())
}

/// A new dispatch whose Verify block is `block`.
fn with_block(lab: &Lab, name: &str, block: &str) -> PathBuf {
    dispatch(lab, "init").ok();
    let path = dispatch(lab, &format!("new {name}")).ok().trim_end().to_owned();
    let filled = lab.read(&path).replace("## Task", "## Task\nDo it.");
    lab.write(&path, filled.replace("```bash\n", &format!("```bash\n{block}\n")))
}

fn verify(lab: &Lab, block: &str, flags: &[&str]) -> Vec<Value> {
    let path = with_block(lab, "x", block);
    let ran = lab.cli(&[&["dispatch", "verify", "--json", path.to_str().unwrap()], flags].concat());
    serde_json::from_str::<Value>(&ran.stdout).unwrap()["commands"].as_array().unwrap().clone()
}

#[test]
fn a_whole_cycle_keeps_state_and_what_people_typed() {
    let lab = Lab::new();
    let path = with_block(&lab, "writer", "test -f made");
    with_block(&lab, "reader", "true");
    let board = lab.project.join("STATE.md");
    lab.write(
        &board,
        lab.read(&board)
            .replace("## Now", "## Now\nAsk about the locale.")
            .replacen("pending", "pending (start here)", 1)
            .replace('\n', "\r\n"),
    );
    lab.write(&path, lab.read(&path).replace("## Task", "## Task\nWrite the CSV.").replace('\n', "\r\n"));
    let step = |line: &str, section: &str, status: &str| {
        dispatch(&lab, line).ok();
        let text = lab.read(&board);
        assert_has(
            text.split(&format!("## {section}")).nth(1).unwrap().split("## ").next().unwrap(),
            &[&format!("01-writer.md): {status} (start here)\r\n")],
        );
        assert_has(&lab.read(&path), &[&format!("> Status: {status}\r\n"), "Write the CSV.\r\n"]);
        assert!(
            text.contains("Ask about the locale.") && text.matches("(dispatch/01-writer.md)").count() == 1
        );
    };
    step("set 1 running", "Now", "running");
    step("set writer returned --evidence wrote-it", "Now", "returned");
    assert_has(&dispatch(&lab, "verify 1").exits(1), &["FAIL test -f made", "0 of 1 passed"]);
    step("set 01-writer rework --note no-file", "Now", "rework-1");
    assert_has(
        &lab.read(lab.session("s").save(&note("g", "none"))),
        &["01-writer.md (rework-1)", "handoff dispatch resume"],
    );
    lab.write(lab.project.join("made"), "");
    step("set 1 returned --evidence made-it", "Now", "returned");
    assert_has(&dispatch(&lab, "verify dispatch/01-writer.md").ok(), &["PASS", "git: main", "?? made"]);
    step("set 1 accepted", "Done", "accepted");
    assert_has(&lab.read(&path), &["wrote-it", "rework-1: no-file"]);
    let resumed = dispatch(&lab, "resume").ok();
    assert_has(&resumed, &["Ask about the locale.", "# 02: reader"]);
    assert_lacks(&resumed, &["Write the CSV."]);
    assert_eq!(dispatch(&lab, "list --json").json()[0]["status"], "accepted");
}

#[test]
fn accepted_needs_evidence_and_a_passing_run_of_the_block_that_was_sent() {
    let lab = Lab::new();
    let path = with_block(&lab, "x", "test -f made");
    let refused = |why: &str| assert_has(&dispatch(&lab, "set 1 accepted").exits(1), &[why]);
    dispatch(&lab, "set 1 running").ok();
    refused("no returned evidence");
    let made = lab.write(lab.project.join("made"), "");
    dispatch(&lab, "verify 1").ok();
    std::fs::remove_file(made).unwrap();
    dispatch(&lab, "set 1 returned --evidence done").ok();
    refused("no passing run");
    let sent = lab.read(&path);
    lab.write(&path, sent.replace("test -f made", "true"));
    dispatch(&lab, "set 1 running").ok();
    assert_has(&dispatch(&lab, "verify 1").exits(0), &["not the one that was sent"]);
    refused("changed after it was sent");
    lab.write(&path, sent);
    refused("no passing run");
    let made = lab.write(lab.project.join("made"), "");
    dispatch(&lab, "verify 1").ok();
    std::fs::remove_file(made).unwrap();
    dispatch(&lab, "verify 1").exits(1);
    refused("no passing run");
}

#[test]
fn new_dispatches_at_once_get_different_numbers() {
    let lab = Lab::new();
    dispatch(&lab, "init").ok();
    let children: Vec<_> = (0..12)
        .map(|_| Ran::spawn(lab.command(executable("handoff"), &["dispatch", "new", "same"]), b""))
        .collect();
    let paths: std::collections::HashSet<String> =
        children.into_iter().map(|child| Ran::wait(child).ok()).collect();
    assert_eq!((paths.len(), lab.read(lab.project.join("STATE.md")).matches("pending\n").count()), (12, 12));
}

#[test]
fn a_continued_line_a_heredoc_and_a_loop_are_one_command_each() {
    let block = "echo a \\\n  b\n\n# a comment\ncat <<'EOF'\nfalse\n\nEOF\nfor i in 1 2; do\n  echo \
                 $i\ndone\ntrue &&\n  echo 'x\ny'\nmkdir sub; cd sub; V=kept; f() { echo \"$V in \
                 ${PWD##*/}\"; }\nexit 3\nf";
    let checks = verify(&Lab::new(), block, &[]);
    let seen: Vec<_> = checks
        .iter()
        .map(|check| (check["exit"].as_i64().unwrap(), check["last_lines"].as_str().unwrap()))
        .collect();
    assert_eq!(
        seen,
        [(0, "a b"), (0, "false"), (0, "1\n2"), (0, "x\ny"), (0, ""), (3, ""), (0, "kept in sub")]
    );
}

#[test]
fn verify_survives_a_command_that_hangs_reads_stdin_or_floods() {
    let lab = Lab::new();
    let checks = verify(
        &lab,
        "sleep 600 & echo $! > pid\ncat\nhead -c 100000000 /dev/zero; echo; echo end\nsleep 600\necho \
         'unclosed",
        &["--timeout", "5"],
    );
    assert_eq!(
        checks.iter().map(|check| [&check["passed"], &check["timed_out"]]).collect::<Vec<_>>(),
        [[true, false], [true, false], [true, false], [false, true], [false, false]]
    );
    assert!(
        checks[2]["last_lines"].as_str().is_some_and(|tail| tail.ends_with("end") && tail.len() < 20_000)
    );
    let left_running = lab.read(lab.project.join("pid")).trim().parse().unwrap();
    wait_for("the background job to be killed", || (!system::is_running(left_running)).then_some(()));
}

#[test]
fn verify_runs_the_verify_block_and_nothing_else() {
    let lab = Lab::new();
    let file = |workspace: &str, verify: &str| {
        format!(
            "> Workspace: {workspace}\n\n## Task\n```bash\ntouch wrong\n```\n````\n## \
             Verify\n```bash\ntouch wrong\n```\n````\n## Verify (all)\n{verify}\n## Later\n```bash\ntouch \
             wrong\n```\n"
        )
    };
    let blocks = "```text\ntouch wrong\n```\n```bash\ntouch right\n```\n```bash\ntouch wrong\n```";
    let made = || ["right", "wrong"].map(|name| lab.project.join(name).exists());
    assert_has(&dispatch(&lab, "verify d.md").exits(2), &["no dispatch file"]);
    lab.write(lab.project.join("d.md"), file(".", "none"));
    assert_has(&dispatch(&lab, "verify d.md").exits(2), &["no bash block"]);
    lab.write(lab.project.join("d.md"), file("missing", blocks));
    assert_has(&dispatch(&lab, "verify d.md").exits(2), &["does not exist, so nothing was run"]);
    assert_has(&dispatch(&lab, "verify d.md --workdir . --dry-run").ok(), &["$ touch right"]);
    assert_eq!(made(), [false, false]);
    dispatch(&lab, "verify d.md --workdir .").ok();
    assert_eq!(made(), [true, false]);
}

#[test]
#[ignore = "needs tmux"]
fn verify_shows_progress_on_a_terminal() {
    let lab = Lab::new();
    with_block(&lab, "slow", "until test -f go; do sleep 0.1; done");
    let mux = Mux::new(&lab, Kind::Tmux);
    mux.run(&mux.first, &format!("{} dispatch verify 1", system::shell_word(&executable("handoff"))));
    let shows = |text: &str| {
        wait_for(text, || mux.call(&["capture-pane", "-p", "-t", &mux.first]).contains(text).then_some(()))
    };
    shows("[1/1] until test -f go");
    lab.write(lab.project.join("go"), "");
    shows("1 of 1 passed");
}

#[test]
fn route_applies_the_bounds_and_names_a_model_below_the_lead() {
    let lab = Lab::new();
    let routes = ["--write 5", "--write 50", "--read 500", "--write 9 --several"]
        .map(|size| dispatch(&lab, &format!("route --json {size}")).json()["route"].take());
    assert_eq!(routes, ["lead", "inline", "dispatch", "dispatch"]);
    assert_has(&dispatch(&lab, "route --write 300").ok(), &["model sonnet"]);
    assert_has(&dispatch(&lab, "route --minutes 45").ok(), &["queue"]);
}

#[test]
fn the_gate_is_off_a_nudge_or_strict() {
    let lab = Lab::new();
    let session = lab.session("s");
    session.hook("PreToolUse.agent", json!({})).assert_silent();
    let strict = session.clone().with("HANDOFF_STRICT", "1");
    assert_has(
        &strict.hook("PreToolUse.agent", json!({})).denial,
        &["lead's own model", "model: \"sonnet\"", "no dispatch file"],
    );
    lab.write(lab.project.join(".claude/agents/builder.md"), "---\nmodel: haiku\n---\n");
    let spawn = json!({"tool_input": {"subagent_type": "builder", "prompt": "Do dispatch/01-x.md"}});
    assert_has(&strict.hook("PreToolUse.agent", spawn.clone()).denial, &["does not exist"]);
    with_block(&lab, "x", "true");
    strict.hook("PreToolUse.agent", spawn).assert_silent();
    lab.configure("dispatch.gate = 'nudge'");
    let nudge = session.hook("PreToolUse.agent", json!({}));
    assert!(nudge.denial.is_empty() && nudge.model.contains("sonnet"));
}

#[test]
fn a_block_behaves_as_one_script_and_goes_on_after_its_shell_ends() {
    let lab = Lab::new();
    let lines = [
        ("mkdir sub; cd sub; tmp=kept; trap 'touch cleaned' EXIT", 0),
        ("test \"$tmp ${PWD##*/}\" = 'kept sub' && test ! -f cleaned", 0),
        ("sleep 60 &", 0),
        ("kill $!", 0),
        ("set -euo pipefail", 0),
        ("false; echo ok", 1),
        ("test \"$tmp\" = kept && test -f cleaned", 0),
        ("for f in missing .; do test -e $f; done", 1),
        ("false | cat", 1),
        ("rm -r ../sub; exit 0", 0),
        ("touch in-the-wrong-folder", 1),
    ];
    let checks = verify(&lab, &lines.map(|(line, _)| line).join("\n"), &[]);
    assert_eq!(
        checks.iter().map(|check| &check["exit"]).collect::<Vec<_>>(),
        lines.map(|(_, exit)| exit).each_ref().map(|exit| json!(exit)).each_ref()
    );
    assert!(!lab.project.join("in-the-wrong-folder").exists());
}

#[test]
fn acceptance_needs_a_real_task_the_same_workspace_and_new_evidence() {
    let lab = Lab::new();
    let path = with_block(&lab, "x", "true");
    dispatch(&lab, "new empty").ok();
    assert_has(&dispatch(&lab, "set 2 running").exits(1), &["not ready to send"]);

    dispatch(&lab, "set 1 running").ok();
    dispatch(&lab, "set 1 returned --evidence first").ok();
    assert_has(&dispatch(&lab, "verify 1").exits(0), &["has not changed"]);
    dispatch(&lab, "set 1 rework --note again").ok();
    for with_nothing_new in ["set 1 returned", "set 1 returned --evidence first"] {
        dispatch(&lab, with_nothing_new).ok();
        dispatch(&lab, "verify 1").ok();
        assert_has(&dispatch(&lab, "set 1 accepted").exits(1), &["evidence"]);
    }

    dispatch(&lab, "set 1 returned --evidence second").ok();
    let as_sent = lab.read(&path);
    let workspace = as_sent.lines().find(|line| line.starts_with("> Workspace:")).unwrap();
    lab.write(&path, as_sent.replace(workspace, &format!("> Workspace: {}", lab.root.display())));
    dispatch(&lab, "verify 1").ok();
    assert_has(&dispatch(&lab, "set 1 accepted").exits(1), &["Workspace"]);
    lab.write(&path, as_sent);
    dispatch(&lab, "verify 1").ok();
    dispatch(&lab, "set 1 accepted").ok();
}
