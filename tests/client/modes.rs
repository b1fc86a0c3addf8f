//! A whole handoff with no permission prompt, in each mode that people run.

use super::model::bash;
use super::rig::{Rig, installed, without_handoff};
use crate::support::{Lab, assert_has, assert_lacks, note};
use serde_json::{Value, json};

#[test]
#[ignore = "needs the client and tmux"]
fn in_plan_mode_the_successor_is_in_plan_mode_too() {
    let (lab, model) = installed();
    let rig = Rig::new(&lab, &model);
    let new = rig.hand_off(&rig.start_with("claude --permission-mode plan"));
    rig.shows(&new.pane, "plan mode on");
}

#[test]
#[ignore = "needs the client and tmux"]
fn with_both_dot_folders_as_links() {
    let (lab, model) = without_handoff();
    lab.write(".local/keep", "");
    std::fs::create_dir(lab.home.join("dotfiles")).unwrap();
    for name in [".local", ".claude"] {
        let real = lab.home.join("dotfiles").join(&name[1..]);
        std::fs::rename(lab.home.join(name), &real).unwrap();
        std::os::unix::fs::symlink(real, lab.home.join(name)).unwrap();
    }
    lab.cli(&["install"]).ok();
    let rig = Rig::new(&lab, &model);
    rig.hand_off(&rig.start(""));
}

pub fn switch_on(lab: &Lab, sandbox: Value) {
    let mut settings: Value = serde_json::from_str(&lab.read(".claude/settings.json")).unwrap();
    settings["sandbox"] = sandbox;
    lab.write(".claude/settings.json", settings.to_string());
}

#[test]
#[ignore = "needs the client, tmux and bubblewrap"]
fn in_the_sandbox_after_install_sandbox() {
    let (lab, model) = installed();
    switch_on(&lab, json!({"enabled": true}));
    assert_has(&lab.cli(&["doctor"]).stdout, &["handoff install --sandbox"]);
    assert_has(&lab.cli(&["install", "--sandbox"]).ok(), &["outside the sandbox", "handoff save *"]);
    let rig = Rig::new(&lab, &model);
    let old = rig.start("");
    rig.turn(&old, "look around", [bash("ls -l .bashrc")]);
    // Only in the sandbox is there a device of this name.
    rig.heard("crw-");
    rig.hand_off(&old);
    assert_lacks(&rig.heard("Handoff note: ").new, &["?? .bashrc"]);
    lab.cli(&["uninstall"]).ok();
    assert_lacks(&lab.read(".claude/settings.json"), &["handoff", "excludedCommands"]);
}

#[test]
#[ignore = "needs the client, tmux and bubblewrap"]
fn a_command_inside_the_sandbox_takes_no_live_work_and_sees_no_phantom() {
    let (lab, model) = installed();
    switch_on(
        &lab,
        json!({"enabled": true, "filesystem": {"allowWrite": [lab.home.join(".claude/handoff")]}}),
    );
    let path = lab.session("author").save(&note("g", "none"));
    let taker = lab.session("taker").with("CLAUDE_PID", &std::process::id().to_string());
    taker.start("startup");
    taker.cli(&["resume", &path]).ok();
    let rig = Rig::new(&lab, &model);
    rig.turn(&rig.start(""), "take it", [bash("handoff resume main")]);
    let resumed = rig.heard("Handoff note: ").new;
    assert_has(&resumed, &["has already taken over"]);
    assert_lacks(&resumed, &["Uncommitted now"]);
}
