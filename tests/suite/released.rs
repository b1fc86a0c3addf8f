//! Files as a release wrote them. Never edit these fixtures; a new format gets a new folder.

use crate::support::{Lab, assert_has, assert_lacks, fixture, note};
use serde_json::json;

/// Puts the files of format 1 in place, as if this home had written them.
fn lab() -> Lab {
    let lab = Lab::with_folders("user", "project");
    for (name, place) in [
        ("old.jsonl", ".claude/handoff/sessions"),
        ("new.jsonl", ".claude/handoff/sessions"),
        ("note.md", "project/.claude/handoffs"),
        ("receipt.json", ".claude/handoff"),
        ("settings.json", ".claude"),
    ] {
        let text = lab.read(fixture(&format!("released/1/{name}")));
        let moved = text.replace("/home/user", lab.home.to_str().unwrap());
        lab.write(format!("{place}/{name}"), if name.ends_with(".jsonl") { moved } else { text });
    }
    lab.write(".claude/handoff/panes/old.jsonl", lab.read(fixture("released/1/panes.jsonl")));
    lab
}

#[test]
fn ledgers_of_format_1_open_whole() {
    let lab = lab();
    let (old, new) = (lab.session("old"), lab.session("new"));
    for session in [&old, &new] {
        assert!(
            lab.read(session.ledger())
                .lines()
                .all(|line| handoff::ledger::Line::parse(line.as_bytes()).is_some())
        );
    }
    assert_eq!(old.status()["counts"], json!({"close": 3, "post": 12}));
    assert_eq!([&old.status()["handoff"]["successor"], &old.status()["handoff"]["close"]], ["new", "closed"]);
    let status = new.status();
    assert_eq!(
        [&status["name"], &status["role"], &status["decisions"][0]["text"]],
        ["operator-m7", "operator", "CSV only."]
    );
    assert_eq!(
        [&status["open_items"][0], &status["unshown_items"][0], &status["holders"][0]],
        ["planner-m7-3", "planner-m7-1", "planner-m7"]
    );
    assert_has(
        &new.cli(&["item", "show", "planner-m7-3"]).ok(),
        &["2. Where?", "Unsettled: the hour", "owes a reply"],
    );
}

#[test]
fn a_note_and_a_pane_ledger_of_format_1_open_whole() {
    let lab = lab();
    let reader = lab.started("reader", "");
    assert_has(&reader.cli(&["resume", "m7"]).ok(), &["Ship the export.", "2. Where?"]);
    assert_has(&lab.read(reader.save(&note("g", "none"))), &["] CSV only."]);
    let ledger = handoff::panes::PaneLedger { path: lab.home.join(".claude/handoff/panes/old.jsonl") };
    assert!(ledger.rows().unwrap()[0].identity().terminal.is_some());
    assert_eq!(lab.session("new").cli(&["pane", "list", "--json"]).json()[0]["agent"], "helper");
}

#[test]
fn an_install_of_format_1_is_upgraded_and_undone() {
    let lab = lab();
    lab.cli(&["install"]).ok();
    assert_lacks(&lab.read(".claude/settings.json"), &["/home/user/"]);
    lab.cli(&["uninstall"]).ok();
    assert_eq!(lab.read(".claude/settings.json"), "{\n\t\"model\": \"opus\"\n}\n");
}
