//! Child panes, the dispatch gate and the token report.

use super::model::{Step, bash, call, say, text, tool};
use super::rig::{Rig, installed};
use crate::support::{Ran, assert_has, assert_lacks};
use serde_json::{Value, json};

#[test]
#[ignore = "needs the client and tmux"]
fn of_three_children_only_the_finished_one_closes_and_it_can_be_resumed() {
    let (lab, model) = installed();
    let rig = Rig::new(&lab, &model);
    let owner = rig.start("--allowedTools 'Bash(handoff pane *)'");
    model.when("job of finished", [say("I have finished the job.")]);
    model.when("job of working", [bash("sleep 100")]);
    model.when("job of asking", [say("Should it be CSV or JSON?")]);
    rig.turn(
        &owner,
        "start three children",
        ["finished", "working", "asking"]
            .map(|name| bash(&format!("handoff pane spawn --name {name} 'job of {name}'"))),
    );
    let [finished, working, asking] = ["finished", "working", "asking"].map(|name| {
        rig.heard(&format!("job of {name}"));
        rig.find(name, |entry| entry["name"] == name)
    });
    rig.rests(&finished);
    rig.rests(&asking);

    rig.turn(&owner, "sweep them", [bash("handoff pane sweep")]);
    let report: Value =
        serde_json::from_str(&format!("{{\"closed\"{}", rig.heard("{\"closed\"").after("{\"closed\"")))
            .unwrap();
    assert_eq!(
        [&finished, &working, &asking, &owner].map(|client| rig.mux.has(&client.pane)),
        [false, true, true, true],
        "{report}"
    );
    let pane = rig.mux.tab();
    rig.mux.run(&pane, report["closed"][0]["resume"].as_str().unwrap());
    rig.shows(&pane, "I have finished the job.");
}

#[test]
#[ignore = "needs the client"]
fn the_gate_stops_nudges_or_says_nothing() {
    for (gate, spawns, said) in [
        ("strict", false, Some("stopped this spawn")),
        ("nudge", true, Some("let this spawn run")),
        ("off", true, None),
    ] {
        let (lab, model) = installed();
        lab.configure(&format!("dispatch.gate = '{gate}'"));
        model.when(
            "delegate it",
            [call(
                "Agent",
                json!({"description": "build", "prompt": "the hand's task", "run_in_background": false}),
            )],
        );
        Ran::of(lab.command("claude", &["-p", "delegate it"]), b"").ok();
        let requests = model.requests();
        assert_eq!(
            requests.iter().any(
                |request| request.new.contains("the hand's task") && !request.all.contains("delegate it")
            ),
            spawns,
            "{gate}"
        );
        match said {
            Some(said) => assert_has(&requests.last().unwrap().all, &[said, "Add model: \"sonnet\""]),
            None => assert_lacks(&requests.last().unwrap().all, &["dispatch gate"]),
        }
    }
}

#[test]
#[ignore = "needs the client"]
fn tokens_agrees_exactly_with_what_the_model_reported() {
    let (lab, model) = installed();
    let agent = |prompt: &str, model: &str| {
        tool(
            "Agent",
            json!({"description": "work", "prompt": prompt, "model": model, "run_in_background": false}),
        )
    };
    let split = || {
        Step::of(vec![
            text("Looking."),
            tool("Bash", json!({"command": "ls"})),
            tool("Bash", json!({"command": "pwd"})),
        ])
    };
    model.when(
        "use two hands",
        [
            split().at(30_000),
            Step::of(vec![text("Spawning."), agent("first hand", "sonnet"), agent("second hand", "haiku")])
                .at(31_000),
            say("Done.").at(45_000),
        ],
    );
    model.when("first hand", [split().at(7000), say("First done.").at(8000)]);
    model.when("second hand", [split().at(5000), say("Second done.").at(6000)]);
    Ran::of(lab.command("claude", &["-p", "use two hands"]), b"").ok();
    let report = lab.cli(&["tokens", &model.requests()[0].session, "--json"]).json();
    assert_eq!(
        ["messages", "input", "cache_read", "cache_write", "output"]
            .map(|key| report["total"][key].as_u64().unwrap()),
        model.reported()
    );
    assert_eq!((report["threads"].as_array().unwrap().len(), &report["hands"]["messages"]), (3, &json!(4)));
}
