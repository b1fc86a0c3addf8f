//! The README's pictures, from a real run. `.ci/pictures` keeps them.

use super::model::{Step, bash, say};
use super::rig::{Client, Rig, installed, load_messaging, obey, posts, send, write_and};
use crate::support::{Lab, assert_has, system};

/// The pane's lines in colour, from the one that has `first` to the one that has `last`.
fn capture(rig: &Rig, pane: &str, first: &str, last: &str) -> String {
    rig.wait(last, || {
        let screen = rig.mux.try_call(&["capture-pane", "-p", "-e", "-t", pane])?;
        let lines: Vec<&str> = screen.lines().collect();
        let find = |words: &str| lines.iter().rposition(|line| line.contains(words));
        let (from, to) = (find(first)?, find(last)?);
        (from < to).then(|| lines[from..=to].join("\n"))
    })
}

fn keep(lab: &Lab, name: &str, screen: &str) {
    let picture = anstyle_svg::Term::new()
        .min_width_px(700)
        .render_svg(&screen.replace(lab.home.to_str().unwrap(), "~"));
    let folder = system::path_variable("HANDOFF_TEST_PICTURES").unwrap_or_else(|| lab.root.clone());
    std::fs::write(folder.join(name), picture).unwrap();
}

fn narrow(rig: &Rig, pane: &str) {
    rig.mux.call(&["resize-window", "-t", pane, "-x", "84", "-y", "60"]);
}

#[test]
#[ignore = "needs the client and tmux"]
fn a_handoff_and_the_board() {
    let (lab, model) = installed();
    lab.write(lab.project.join(".git/info/exclude"), "/.claude/\n");
    let rig = Rig::new(&lab, &model);
    let old = rig.start("-n export");
    narrow(&rig, &old.pane);
    rig.turn(&old, "add the CSV writer", [bash("sleep 1").at(279_000), obey().at(280_000)]);
    let goodbye = say("The writer is in; its tests are next.");
    model.when("Write the note to", [write_and("Ship the CSV export.", "handoff save --start"), goodbye]);
    model.when(
        "Handoff note: ",
        [say("Carrying on from the note: the writer is in, so I start on its tests.")],
    );
    rig.submit(&old, "/handoff");
    let before = capture(&rig, &old.pane, "add the CSV writer", "are next");
    rig.closes(&old);
    let new =
        rig.find("the successor", |entry| entry["name"] == "export" && entry["sessionId"] != *old.session);
    let after = capture(&rig, &new.pane, "Continue the work", "Carrying on");
    keep(
        &lab,
        "handoff.svg",
        &format!("{before}\n\n\x1b[0;2m┄┄ this pane closes, and in a new tab ┄┄\x1b[0m\n\n{after}"),
    );

    let (operator, planner): (Client, Client) = (rig.start("-n operator-m7"), rig.start("-n planner-m7"));
    model.when("recorded item", [say("planner-m7-1 is for you to decide.").at(88_000)]);
    let question = send("operator-m7", "planner-m7-1\n1. Commas or semicolons in the export?");
    let steps: [Step; 4] = [posts(3), load_messaging(), question, say("Asked.").at(204_000)];
    rig.turn(&planner, "plan the export", steps);
    rig.heard("recorded item");
    rig.rests(&operator);
    narrow(&rig, &rig.mux.first);
    rig.mux.run(&rig.mux.first, "PS1='$ ' PATH=~/.local/bin:$PATH; clear");
    rig.mux.run(&rig.mux.first, "handoff board --since 8h");
    let board = capture(&rig, &rig.mux.first, "Waiting for you", "$");
    assert_has(&board, &["Commas or semicolons", "export ×1"]);
    keep(&lab, "board.svg", &format!("$ handoff board --since 8h\n{board}"));
}
