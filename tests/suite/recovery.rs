//! However a session ends, the work goes on.

use super::succession::Starting;
use crate::support::{
    Kind, Lab, Mux, Ran, Said, Session, assert_has, assert_lacks, fixture, note, usage_row,
};
use serde_json::json;

on_both!(Herdr: a_crashed_sender_comes_back_under_its_name_with_one_command);

fn says(session: &Session, words: &str) {
    session.row(json!({"type": "user", "message": {"content": words}}));
    session.prompt(words);
}

#[test]
fn a_compaction_is_steered_and_what_we_know_is_given_back_within_the_cap() {
    let lab = Lab::new();
    let path =
        lab.session("old").save(&note("g", "- CSV only.").replace("## Items\nnone", "## Items\n- Ask Ana."));
    let session = lab.started("s", "operator-m7");
    session.cli(&["resume", &path]).ok();
    session.receive("planner-m7", "planner-m7-1\nWhich port?");
    session.send("planner-m7", "Hold: wait.");
    (1..=100).for_each(|number| {
        session.row(
            json!({"type": "user", "message": {"content": format!("Wish {number}. {}", "é".repeat(300))}}),
        )
    });
    let (hook, payload) = session.event("PreCompact.auto", json!({}));
    assert!(Ran::of(hook, &payload).ok().starts_with("Keep, in the user's own words"));

    let said = session.start("compact").model;
    assert_has(
        &said,
        &[
            "CSV only.",
            "Ask Ana.",
            "Which port?",
            "You are operator-m7",
            "Holding: planner-m7",
            "prompts left out",
            "handoff recall",
        ],
    );
    assert!(said.len() < 10_000 && said.find("Wish 100.").unwrap() < said.find("Wish 99.").unwrap());
}

/// Fills the context, and saves as a model that is told to hand off would. Returns what `save` printed.
fn hand_off_unasked(session: &Session) -> String {
    session.row(usage_row(30_000));
    session.idle();
    session.row(usage_row(300_000));
    let told = session.idle().model;
    assert_has(&told, &["Finish the step in hand", "Handing off now"]);
    assert_lacks(&told, &["handoff defer"]);
    session.try_save(&note("g", "none"), &["--start"]).exits(0)
}

#[test]
fn automatic_mode_is_inherited_and_ends_after_three_handoffs_with_no_progress() {
    let lab = Lab::new();
    let mut session = lab.started("s0", "");
    assert_has(&session.prompt("/handoff --auto").model, &["Automatic mode is on"]);
    for link in 1..=5 {
        if link == 2 {
            lab.write(lab.project.join("progress"), "");
        }
        assert_eq!(session.status()["auto"], true);
        assert_eq!(hand_off_unasked(&session).contains("automatic mode has ended"), link == 5);
        session = session.clear(&format!("s{link}")).0;
    }
    assert_eq!(session.status()["auto"], false);
    assert_has(&session.stop("Done.").user, &["automatic mode has ended"]);
    session.stop("Done.").assert_silent();
}

#[test]
fn with_nowhere_to_start_an_automatic_handoff_saves_and_the_session_keeps_working() {
    let lab = Lab::new();
    let session = lab.started("s", "");
    session.cli(&["auto"]).ok();
    assert_has(&hand_off_unasked(&session), &["Saved ", "Go on with the work"]);
    assert_eq!(session.status()["handoff"]["phase"], "working");
    assert_eq!(session.stop("Done.").model, "");
    session.prompt("/handoff");
    assert_has(&session.try_save(&note("g", "none"), &["--start"]).ok(), &["type /clear"]);
}

#[test]
fn clear_starts_a_turn_only_on_continue_and_says_when_it_loads_nothing() {
    let lab = Lab::new();
    for (on_resume, typed, code) in [("continue", false, 2), ("wait", false, 0), ("continue", true, 0)] {
        let old = lab.started(&format!("{on_resume}-{typed}"), "");
        old.try_save(&note("g", "none"), &["--on-resume", on_resume]).ok();
        if typed {
            old.prompt("one more thing");
        }
        let (new, said) = old.clear(&format!("new-{on_resume}-{typed}"));
        assert_eq!(said.user.contains("/handoff --resume main"), typed);
        let (mut hook, payload) = new.event("SessionStart.clear", json!({}));
        hook.arg("--wake");
        assert_eq!(Ran::of(hook, &payload).exits(code).contains("Go on"), code == 2);
    }
}

#[test]
fn a_new_session_is_shown_an_untaken_note_until_it_is_taken_removed_done_or_old() {
    let lab = Lab::new();
    let mut count = 0;
    let mut morning = || {
        count += 1;
        let said = lab.session(&format!("m{count}")).start("startup");
        assert_eq!(said.model, "");
        said.user
    };
    let author = lab.started("old", "");
    let path = author.save(&note("Ship the export.", "none"));
    assert_has(&morning(), &["unfinished work, main, from", "Ship the export.", "/handoff --resume"]);
    lab.configure("notes.remind = false");
    assert_eq!(morning(), "");
    lab.configure("");
    let text = lab.read(&path);
    for changed in [text.replace("in-progress", "done"), text.replace("written: 20", "written: 19")] {
        lab.write(&path, changed);
        assert_eq!(morning(), "");
    }
    lab.write(&path, text);
    lab.cli(&["rm", "main"]).ok();
    assert_eq!(morning(), "");
    lab.cli(&["restore", "main"]).ok();
    assert_ne!(morning(), "");
    lab.session("taker").cli(&["resume"]).ok();
    assert_eq!(morning(), "");
}

#[test]
fn a_session_that_failed_in_mid_turn_is_shown_and_a_bare_resume_rescues_it() {
    let lab = Lab::new();
    lab.session("older").save(&note("Other work.", "none"));
    let failed = lab.started("failed", "");
    says(&failed, "Build the importer.");
    failed.row(json!({"type": "assistant", "message": {"content": "The parser is written."}}));
    let errors = lab.read(fixture("transcripts/api-errors.jsonl"));
    errors
        .lines()
        .filter(|row| row.contains("isApiErrorMessage"))
        .for_each(|row| failed.append(format!("{row}\n")));
    failed.hook("StopFailure.rate-limit", json!({}));
    assert_has(&failed.cli(&["log"]).ok(), &["rate_limit"]);

    let new = lab.session("new");
    assert_has(
        &new.start("startup").user,
        &["stopped in mid-turn", "Build the importer.", "/handoff --resume"],
    );
    let resumed = new.cli(&["resume"]).ok();
    assert_has(&resumed, &["Build the importer.", "The parser is written."]);
    assert_lacks(&resumed, &["API Error", "Other work."]);
    assert_eq!(failed.status()["handoff"]["successor"], "new");
}

fn a_crashed_sender_comes_back_under_its_name_with_one_command(kind: Kind) {
    let lab = Lab::new();
    let mux = Mux::with_stand_in_client(&lab, kind);
    let ((operator, _), (planner, client)) = (mux.client("o", "operator-m7"), mux.client("p", "planner-m7"));
    says(&planner, "Plan the export.");
    planner.send("operator-m7", "planner-m7-4\nCSV?");
    client.kill();
    let starting = Starting::by(&mux, &operator, &["planner-m7"]);
    assert_eq!(starting.client.flag("-n"), Some("planner-m7"));
    let (new, first_prompt) = starting.acknowledge(&lab, "new");
    assert_has(
        &Said::from(Ran::wait(first_prompt)).model,
        &["Plan the export.", "next item id is planner-m7-"],
    );
    assert_eq!(new.status()["role"], "planner");
    assert!(mux.has(client.pane()));
}

#[test]
fn a_note_whose_session_went_on_comes_with_what_was_said_later() {
    let lab = Lab::new();
    let old = lab.started("old", "");
    let path = old.save(&note("g", "- CSV only."));
    says(&old, "Never run the migration again.");
    assert_has(&old.start("compact").model, &["CSV only.", &path]);
    old.hook("SessionEnd.exit", json!({}));
    let resumed = lab.started("new", "").cli(&["resume", &path]).ok();
    assert_has(&resumed, &["went on after saving", "Never run the migration again."]);
}

#[test]
fn a_goal_outlives_a_clear_until_the_work_is_done_and_done_work_starts_no_turn() {
    let lab = Lab::new();
    let old = lab.started("old", "");
    old.row(json!({"type": "attachment", "attachment": {"type": "goal_status", "condition": "CI is green"}}));
    old.save(&note("g", "none"));
    let (next, _) = old.clear("next");
    let path = next.save(&note("g", "none"));
    assert_has(&lab.read(&path), &["live-goal", "CI is green"]);
    next.try_save(&note("g", "none"), &["--status", "done", "--on-resume", "continue"]).ok();
    assert_lacks(&lab.read(&path), &["live-goal"]);
    let said = next.clear("last").1.user;
    assert_has(&said, &["loaded"]);
    assert_lacks(&said, &["going on"]);
}

#[test]
fn a_successor_that_dies_before_any_prompt_is_shown_with_its_notes_goal() {
    let lab = Lab::new();
    let path = lab.started("old", "").save(&note("Ship the export.", "none"));
    let new = lab.started("new", "");
    new.cli(&["resume", &path]).ok();
    new.prompt("go");
    new.idle();
    new.hook("StopFailure.rate-limit", json!({}));
    assert_has(&lab.session("morning").start("startup").user, &["stopped in mid-turn", "Ship the export."]);
}
