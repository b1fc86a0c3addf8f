//! When the suggestion comes, and that it comes once.

use crate::support::{Lab, Ran, Said, assert_has, assert_lacks, note, usage_row};
use serde_json::json;

const LINE: &str =
    "Handoff suggested: 12 issues posted, context 141k of 367k. Run /handoff to continue in a fresh session.";

#[test]
fn a_model_that_obeys_the_hint_hears_no_more() {
    let lab = Lab::new();
    let session = lab.started("s", "");
    session.row(usage_row(141_000));
    session.posts(11).assert_silent();
    session.stop("done").assert_silent();
    assert_eq!(session.status()["due"], false);
    assert_has(&session.post().model, &[LINE]);
    for said in [session.stop(LINE), session.prompt("more"), session.post(), session.stop("done")] {
        said.assert_silent();
    }
    assert_eq!(session.status()["due"], true);
}

#[test]
fn a_model_that_ignores_it_is_asked_once_and_then_the_user_is_told() {
    let lab = Lab::new();
    let session = lab.session("s");
    session.row(usage_row(141_000));
    session.posts(12);
    assert_has(&session.stop("done").model, &[LINE]);
    assert_eq!(session.hook("Stop.hook-active", json!({})), Said { user: LINE.into(), ..Said::default() });
    session.stop("done").assert_silent();
}

#[test]
fn a_turn_is_not_continued_when_unattended_or_already_continued() {
    let lab = Lab::new();
    let unattended = lab.session("p").with("CLAUDE_CODE_SESSION_ATTENDED", "0");
    unattended.posts(12).assert_silent();
    let continued = lab.session("c");
    continued.posts(12);
    for said in [unattended.stop("42"), continued.hook("Stop.hook-active", json!({}))] {
        assert_eq!(said.model, "");
        assert_has(&said.user, &["Handoff suggested"]);
    }
}

#[test]
fn a_subagents_post_is_heard_by_its_parent() {
    let lab = Lab::new();
    let session = lab.session("s");
    session.posts(11);
    session.hook("PostToolUse.bash-in-subagent", json!({})).assert_silent();
    assert_has(&session.idle().model, &["12 issues posted"]);
}

#[test]
fn a_deferred_suggestion_reminds_at_typed_prompts_until_it_is_given() {
    let lab = Lab::new();
    let session = lab.session("s");
    session.posts(12);
    session.cli(&["defer"]).ok();
    session.stop("about your topic").assert_silent();
    session.receive("peer", "hello").assert_silent();
    assert_has(&session.prompt("and then?").model, &["deferred", "Handoff suggested"]);
    session.stop("Handoff suggested: 12 issues posted.").assert_silent();
    session.prompt("ok").assert_silent();
}

#[test]
fn the_urgent_level_speaks_through_a_deferral() {
    let lab = Lab::new();
    let session = lab.session("s");
    session.row(usage_row(280_000));
    session.idle();
    session.cli(&["defer"]).ok();
    session.row(usage_row(335_000));
    assert_has(&session.stop("more").model, &["335k of 367k (urgent"]);
}

#[test]
fn mute_and_a_handoff_under_way_silence_it() {
    let lab = Lab::new();
    let (muted, leaving) = (lab.session("m"), lab.session("l"));
    muted.cli(&["mute"]).ok();
    leaving.cli(&["draft"]).ok();
    for session in [&muted, &leaving] {
        session.posts(12).assert_silent();
        session.stop("done").assert_silent();
    }
    muted.cli(&["mute", "--undo"]).ok();
    assert_has(&muted.idle().model, &["Handoff suggested"]);
    leaving.save(&note("g", "none"));
    assert_has(&leaving.prompt("let us go on here").model, &["Handoff suggested"]);
}

#[test]
fn an_operator_hands_off_at_once_for_a_count_but_not_for_context() {
    let lab = Lab::new();
    let (counted, full) = (lab.started("a", "operator-m1"), lab.started("b", "operator-m2"));
    assert_has(&counted.posts(12).model, &["Handing off now."]);
    full.row(usage_row(280_000));
    assert_lacks(&full.idle().model, &["Handing off now."]);
}

#[test]
fn an_initial_planners_counts_suggest_nothing() {
    let lab = Lab::new();
    let planner = lab.started("s", "");
    planner.cli(&["role", "planner", "--slug", "m7", "--initial"]).ok();
    planner.posts(13).assert_silent();
    assert_eq!(
        (planner.status()["role"].as_str(), planner.status()["due"].as_bool()),
        (Some("planner"), Some(false))
    );
}

#[test]
fn sixty_four_hooks_at_once_lose_no_count_and_suggest_once() {
    let lab = Lab::new();
    let session = lab.session("s");
    let events: Vec<_> =
        (0..64).map(|_| session.event("PostToolUse.bash-gh-issue-create", json!({}))).collect();
    let children: Vec<_> =
        events.into_iter().map(|(command, payload)| Ran::spawn(command, &payload)).collect();
    let said: Vec<Said> = children.into_iter().map(|child| Said::from(Ran::wait(child))).collect();
    assert_eq!(session.count("post"), 64);
    assert_eq!(said.iter().filter(|said| said.model.contains("Handoff suggested")).count(), 1);
}

#[test]
fn a_turn_in_which_nothing_happened_adds_no_tokens_and_an_idle_hook_writes_nothing() {
    let lab = Lab::new();
    let session = lab.session("s");
    for said in [session.start("startup"), session.prompt("hi"), session.idle(), session.stop("hello")] {
        said.assert_silent();
    }
    session.prompt("again");
    let before = lab.tree(".claude");
    session.idle();
    assert_eq!(lab.tree(".claude"), before);
}

#[test]
fn the_urgent_level_cannot_be_deferred() {
    let lab = Lab::new();
    let session = lab.session("s");
    session.row(usage_row(340_000));
    session.idle();
    assert_has(&session.cli(&["defer"]).ok(), &["cannot be deferred"]);
    assert_has(&session.stop("more").model, &["urgent"]);
}

#[test]
fn an_operator_that_quotes_a_senders_suggestion_still_gets_its_own() {
    let lab = Lab::new();
    lab.configure("thresholds.close = 1");
    let operator = lab.started("s", "operator-m1");
    operator.receive("planner-m1", "Report: Handoff suggested: 12 issues posted.\nplanner-m1-1");
    assert_has(
        &operator.stop("planner-m1-1 says: Handoff suggested.").model,
        &["1 item closed. Handing off now."],
    );
}
