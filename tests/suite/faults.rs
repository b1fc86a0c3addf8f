//! Kills, full disks, stuck locks and bad input: nothing recorded is lost, and no session is harmed.

use crate::support::{
    Lab, Ran, Said, Session, assert_has, assert_lacks, executable, note, system, usage_row, wrapped,
};
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

/// Runs `job` whole once to learn how long it takes, then kills it at points spread over that time.
/// `check` is told whether each run finished.
fn kill_at_many_points(runs: u32, job: impl Fn(u32) -> (Command, Vec<u8>), mut check: impl FnMut(u32, bool)) {
    let mut whole = Duration::ZERO;
    for run in 0..runs {
        let (command, stdin) = job(run);
        let start = Instant::now();
        let mut child = Ran::spawn(command, &stdin);
        if run > 0 {
            std::thread::sleep(whole * run / runs);
            child.kill().unwrap();
        }
        let finished = child.wait().unwrap().success();
        whole = if run == 0 { start.elapsed() * 3 / 2 } else { whole };
        check(run, finished);
    }
}

#[test]
fn a_killed_hook_loses_no_recorded_event() {
    let lab = Lab::new();
    let session = lab.session("s");
    let mut count = 0;
    kill_at_many_points(
        60,
        |_| session.event("PostToolUse.bash-gh-issue-create", json!({})),
        |_, finished| {
            let now = session.count("post");
            assert!(now == count + 1 || (now == count && !finished));
            count = now;
        },
    );
}

#[test]
fn a_hook_whose_client_has_stopped_listening_exits_0() {
    let lab = Lab::new();
    let session = lab.started("s", "");
    session.row(usage_row(360_000));
    let (mut hook, payload) = session.event("PostToolUse.bash-grep-no-match", json!({}));
    let (_, closed_pipe) = std::io::pipe().unwrap();
    hook.stdin(std::fs::File::open(lab.write("payload.json", payload)).unwrap()).stdout(closed_pipe);
    assert_eq!(hook.status().unwrap().code(), Some(0));
    assert_has(&lab.faults(), &["Broken pipe"]);
}

#[test]
fn a_ledger_cut_at_any_byte_keeps_its_whole_lines_and_takes_the_next() {
    let lab = Lab::new();
    let session = lab.session("s");
    session.posts(2);
    let whole = lab.read(session.ledger());
    let last = whole.trim_end().rfind('\n').unwrap() + 1;
    for cut in (last..whole.len() - 1).step_by(7) {
        lab.write(session.ledger(), format!("{{\"v\":2,\"event\":\"later\"}}\n\0\0\n{}", &whole[..cut]));
        session.post();
        assert_eq!(session.count("post"), 2, "{cut}");
    }
}

#[test]
fn a_killed_save_leaves_the_old_note_or_the_new_one_whole() {
    let lab = Lab::new();
    let session = lab.started("s", "");
    let goal = |run| format!("run {run}: {}", "words ".repeat(5000));
    let mut current = 0;
    kill_at_many_points(
        30,
        |run| (session.command("handoff", &["save", "--from", "-"]), note(&goal(run), "none").into_bytes()),
        |run, finished| {
            let text = lab.read(lab.project.join(".claude/handoffs/main.md"));
            current = if finished || text.contains(&goal(run)) { run } else { current };
            assert!(text.contains(&goal(current)) && text.ends_with("said there.\n"));
            assert_eq!(session.cli(&["list", "--json"]).json().as_array().unwrap().len(), 1);
        },
    );
}

#[test]
fn a_killed_install_leaves_whole_settings_and_can_be_finished_and_undone() {
    const ORIGINAL: &str = "{\n\t\"model\": \"opus\"\n}\n";
    let lab = Lab::new();
    lab.write(".claude/settings.json", ORIGINAL);
    kill_at_many_points(
        12,
        |_| (lab.command(executable("handoff"), &["install"]), Vec::new()),
        |run, _| {
            let text = lab.read(".claude/settings.json");
            assert!(
                text == ORIGINAL || serde_json::from_str::<Value>(&text).unwrap()["statusLine"].is_object()
            );
            if run % 2 == 0 {
                lab.cli(&["install"]).ok();
            }
            lab.cli(&["uninstall"]).ok();
            assert_eq!(lab.read(".claude/settings.json"), ORIGINAL);
        },
    );
}

/// Under a limit on file size, writes are cut short and then fail as they do on a full disk.
fn with_no_room(command: &Command, blocks: u32) -> Command {
    wrapped(&["sh", "-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"], command)
}

#[test]
fn a_full_disk_harms_no_session_and_loses_nothing_recorded() {
    let lab = Lab::new();
    lab.cli(&["install"]).ok();
    let session = lab.started("s", "");
    let path = session.save(&note("the old note", "none"));
    session.prompt("go on");
    session.posts(11);
    let (hook, payload) = session.event("PostToolUse.bash-gh-issue-create", json!({}));
    Said::from(Ran::of(with_no_room(&hook, 1), &payload)).assert_silent();
    assert_has(
        &Ran::of(
            with_no_room(&session.command("handoff", &["save", "--from", "-"]), 0),
            note("new", "none").as_bytes(),
        )
        .exits(1),
        &["cannot write"],
    );
    assert_has(
        &Ran::of(with_no_room(&session.command("handoff", &["doctor"]), 16), b"").exits(1),
        &["free space", "cannot append"],
    );
    assert_has(&lab.read(path), &["the old note"]);
    assert_has(&session.post().model, &["12 issues posted"]);
}

#[test]
fn a_state_folder_that_cannot_be_written_harms_no_session() {
    let lab = Lab::new();
    lab.cli(&["install"]).ok();
    let session = lab.session("s");
    session.post();
    let folder = session.ledger().parent().unwrap().to_owned();
    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o500)).unwrap();
    lab.session("new").post().assert_silent();
    assert_has(&lab.cli(&["doctor"]).exits(1), &["cannot be written", "read-only"]);
    assert_eq!(session.count("post"), 1);
    std::fs::set_permissions(&folder, PermissionsExt::from_mode(0o700)).unwrap();
    // Modes do not bind the superuser, but a file in the folder's place does.
    std::fs::remove_dir_all(&folder).unwrap();
    lab.write(&folder, "");
    for said in [session.start("startup"), session.post(), session.stop("done")] {
        said.assert_silent();
    }
    assert_has(&lab.cli(&["doctor"]).exits(1), &["cannot be written", "handoff-tool: cannot"]);
}

#[test]
fn events_wait_out_a_lock_that_is_never_released_and_are_folded_in_once() {
    let lab = Lab::new();
    lab.cli(&["install"]).ok();
    let session = lab.session("s");
    session.posts(10);
    let (lock, before) = (system::lock(&session.ledger()), lab.read(session.ledger()));
    session.posts(2).assert_silent();
    session.receive("x", "x-1\nWhy?");
    session.cli(&["count", "close"]).ok();
    assert_has(&session.cli(&["draft"]).exits(1), &["holds the lock"]);
    assert_has(&lab.cli(&["doctor"]).exits(1), &["holds the lock"]);
    assert_eq!((lab.read(session.ledger()), session.count("post")), (before, 12));
    let waiting = lab.tree(session.ledger().with_extension("waiting"));
    drop(lock);
    assert_has(&session.idle().model, &["12 issues posted"]);
    // As if the merge had been killed before it cleared up.
    waiting.iter().for_each(|(path, content)| drop(lab.write(path, content)));
    session.idle().assert_silent();
    assert_eq!(
        (&session.status()["counts"], &session.status()["open_items"]),
        (&json!({"close": 1, "post": 12}), &json!(["x-1"]))
    );
    assert!(!session.ledger().with_extension("waiting").exists());
}

fn assert_every_hook_is_silent(session: &Session, input: &[u8]) {
    for hook in ["handoff-stop", "handoff-tool", "handoff-session"] {
        assert_eq!(Ran::of(session.command(hook, &["--unexpected"]), input).exits(0), "");
    }
}

#[test]
fn bad_input_to_a_hook_gives_exit_0_and_no_output() {
    let lab = Lab::new();
    let session = lab.session("s");
    let (_, payload) = session.event("PostToolUse.bash-gh-issue-create", json!({}));
    let (_, escaping) =
        session.event("PostToolUse.bash-gh-issue-create", json!({"session_id": "../../escape"}));
    for input in [
        b"",
        &payload[..payload.len() / 2],
        b"\xFF\xFE\0garbage",
        b"[]",
        b"\"gh issue create\"",
        b"{}",
        &escaping,
        "[".repeat(1 << 20).as_bytes(),
        &vec![b' '; 33 << 20],
    ] {
        assert_every_hook_is_silent(&session, input);
    }
    assert_eq!(
        lab.tree(".claude").into_keys().collect::<Vec<_>>(),
        [lab.home.join(".claude/handoff/faults.log")]
    );
    assert_has(&lab.faults(), &["over the limit of 32 MiB"]);
    assert_lacks(&lab.faults(), &["gh issue"]);
    assert_every_hook_is_silent(&session.clone().with("HANDOFF_DISABLE", "1"), &payload);
    assert!(!session.ledger().exists());
}

#[test]
fn what_is_past_a_limit_is_refused_clearly_and_counting_goes_on() {
    let lab = Lab::new();
    let session = lab.session("s");
    assert_has(
        &session.try_save(&note(&"x".repeat(2 << 20), "none"), &[]).exits(1),
        &["over the limit of 1 MiB"],
    );
    session.save(&note(&format!("{} deep", ">".repeat(50_000)), "none"));
    lab.configure(&format!("a = {}{}", "[".repeat(50_000), "]".repeat(50_000)));
    assert_has(&session.prompt("go").user, &["config.toml, line 1"]);
    let url = "https://github.com/o/r/issues/1";
    for noise in [
        format!("echo {}{}", "$(".repeat(50_000), ")".repeat(50_000)),
        format!("echo {}", "x ".repeat(1 << 20)),
        "f() { f; f; f; f; f; f; f; f; f; }; f".into(),
        "a=1; ".to_owned() + &"a=$a$a$a; ".repeat(200) + ":",
    ] {
        session.bash(&format!("{noise}\ngh issue create -t a"), url);
    }
    assert_eq!((session.count("post"), lab.faults().as_str()), (4, ""));
}

#[test]
fn ledgers_idle_for_thirty_days_are_pruned_unless_they_hold_open_items() {
    let lab = Lab::new();
    let sessions = [("spent", 31), ("holding", 31), ("recent", 29)].map(|(id, days)| {
        let session = lab.session(id);
        session.receive("x", if id == "holding" { "x-1\nWhy?" } else { "hello" });
        std::fs::File::open(session.ledger())
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
            .unwrap();
        session
    });
    lab.started("new", "");
    assert_eq!(sessions.map(|session| session.ledger().exists()), [false, true, true]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs strace"]
fn the_hot_paths_start_no_other_process() {
    let lab = Lab::new();
    let session =
        lab.session("s").with("CLAUDE_PID", "1").with("TMUX", "/nowhere,1,0").with("TMUX_PANE", "%1");
    let hooks = [
        "PostToolUse.bash-grep-no-match",
        "PostToolUse.bash-gh-issue-create",
        "UserPromptSubmit.typed",
        "Stop.plain",
    ];
    let status_line = (session.command("handoff", &["statusline"]), br#"{"session_id": "s"}"#.to_vec());
    for (command, input) in hooks.map(|hook| session.event(hook, json!({}))).into_iter().chain([status_line])
    {
        let traced = Ran::of(wrapped(&["strace", "-f", "-e", "trace=process"], &command), &input).stderr;
        assert_eq!(
            (traced.matches("execve(").count(), traced.contains("clone") || traced.contains("fork")),
            (1, false),
            "{traced}"
        );
    }
    assert_eq!(session.count("post"), 1);
}

#[test]
fn an_item_that_cannot_be_stored_is_reported_to_the_model_and_the_user() {
    let lab = Lab::new();
    let operator = lab.started("s", "operator-m7");
    let message =
        "<cross-session-message from=\"x\" from-name=\"peer\">\npeer-1\nShip?\n</cross-session-message>";
    let (hook, payload) = operator.event("UserPromptSubmit.typed", json!({"prompt": message}));
    let said = Said::from(Ran::of(with_no_room(&hook, 0), &payload));
    for words in [said.model, said.user] {
        assert_has(&words, &["peer-1 could not be recorded"]);
    }
}

#[test]
fn a_corrupt_index_is_not_a_clean_tree() {
    let lab = Lab::new();
    lab.commit("a", "first");
    lab.write(lab.project.join(".git/index"), "not an index");
    let path = lab.session("s").save(&note("g", "none"));
    assert_has(&lab.read(&path), &["Git's state is unknown", "index"]);
    assert_has(&lab.session("new").cli(&["resume", &path]).ok(), &["Git's state is unknown"]);
}

#[test]
fn a_file_that_is_not_utf8_is_shown_and_never_rewritten() {
    let lab = Lab::new();
    lab.cli(&["dispatch", "init"]).ok();
    let bytes = [lab.read(lab.project.join("STATE.md")).as_bytes(), b"\x93\xfa\x96\x7b\x8c\xea\n"].concat();
    let board = lab.write(lab.project.join("STATE.md"), &bytes);
    assert_has(&lab.cli(&["dispatch", "new", "x"]).exits(1), &["STATE.md", "save it as UTF-8"]);
    assert_has(&lab.cli(&["dispatch", "resume"]).exits(0), &["## Now", "save it as UTF-8"]);
    assert_eq!(std::fs::read(board).unwrap(), bytes);
}

#[test]
fn rescue_does_not_check_what_it_copies() {
    let lab = Lab::new();
    lab.session("s")
        .row(json!({"type": "assistant", "message": {"content": "```\nTODO\n```\n<some words>"}}));
    let saved = lab.cli(&["rescue", "s", "--json"]).json();
    assert_has(&lab.read(saved["path"].as_str().unwrap()), &["TODO"]);
}
