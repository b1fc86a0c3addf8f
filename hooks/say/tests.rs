//! Fills every sentence in with example values, and keeps one snapshot for each topic.

use super::*;
use crate::session::advice::{Level, Speech};
use crate::session::client::{Pane, PaneAddress, Server};
use crate::session::context::{Gauge, Limit, LimitSource, Quota};
use crate::session::gate::Objection;
use crate::session::ids::{ItemId, PaneId, SessionId, Slug};
use crate::session::items::{Entry, Inbox, Item, ItemEvent};
use crate::session::react::Suggestion;
use crate::session::role::{Role, TeamRole};
use crate::session::succession::{Reason, Refusal, Setback};
use crate::session::team::{ChildResult, SenderFailure, Team};
use crate::session::turn::Job;
use chrono::TimeDelta;
use std::path::Path;

/// A value for the argument called `name`.
pub trait Example {
    fn example(name: &str) -> Self;
}

macro_rules! examples {
    ($name:ident; $($type:ty => $value:expr,)*) => {$(
        impl Example for $type {
            #[allow(unused_variables, reason = "only text shows the argument's name")]
            fn example($name: &str) -> Self {
                $value
            }
        }
    )*};
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn any<T: Example>() -> T {
    T::example("")
}

examples! { name;
    &str => name.to_uppercase().leak(),
    &Path => Path::new(<&str>::example(name)),
    usize => 3,
    u64 => 12,
    u32 => 200,
    i32 => 1,
    f64 => 2.5,
    &[u32] => &[1, 2],
    &[String] => leak([1, 2].map(|nth| format!("{}_{nth}", name.to_uppercase()))),
    &[Objection] => &[Objection::NoModel { hand: "MODEL" }, Objection::NoDispatchFile],
    &anyhow::Error => leak(anyhow::anyhow!("ERROR")),
    &ItemId => leak("planner-m7-3".into()),
    &PaneId => leak("%3".into()),
    &SessionId => leak("SESSION".parse().unwrap()),
    &Slug => leak("SLUG".parse().unwrap()),
    Role => Role::Planner,
    &TeamRole => leak(TeamRole::from_name("planner-m7")),
    &SenderFailure => leak(SenderFailure { sender: "planner-m7".into(), error: "ERROR".into() }),
    &Gauge => &Gauge { tokens: Some(141_000), limit: Limit { tokens: 167_000, assumed: false, source: LimitSource::ModelsSize } },
    &AgentNames => crate::harness::ALL[0].names(),
    &Item => &any::<&Entry>().item,
    TimeDelta => TimeDelta::hours(9),
    &Quota => leak(Quota { period: "5h".into(), percent: 91, resets_at: None }),
    &ChildResult => leak(ChildResult { name: "tests".into(), last_reply: Some("REPLY".into()) }),
    &[Entry] => std::slice::from_ref(any()),
    &Entry => {
        let mut inbox = Inbox::default();
        let text = "About the export.\nplanner-m7-3\n1. CSV?\n2. Keep the old page?";
        inbox.apply(ItemEvent::Arrived(Item::new("planner-m7-3".into(), "planner-m7".into(), text.into())));
        leak(inbox).get(any()).unwrap()
    },
    &Pane => {
        let server = Server { kind: "tmux".into(), socket: None, pid: None };
        leak(Pane { address: PaneAddress { server, pane: "%3".into() }, tab: "@2".into(), terminal: String::new() })
    },
    &Team => leak(Team {
        holders: [("planner-m7".into(), 0)].into(),
        received: [("planner-m7".into(), 3)].into(),
        ..Team::default()
    }),
    &Suggestion => leak(Suggestion {
        speech: Speech::Hint,
        levels: vec![Level::Count("post".into())],
        counts: vec![("post".into(), 12)],
        closes_are_items: false,
        gauge: *any::<&Gauge>(),
        starts: false,
        next_item: "planner-m7-4".into(),
        held: false,
        is_auto: false,
        quota: None,
        other_agent: None,
    }),
}

#[test]
fn every_sentence() {
    let topics = [
        ("board", board::examples()),
        ("counting", counting::examples()),
        ("dispatch", dispatch::examples()),
        ("doctor", doctor::examples()),
        ("draft", draft::examples()),
        ("hook", hook::examples()),
        ("install", install::examples()),
        ("items", items::examples()),
        ("log", log::examples()),
        ("notes", notes::examples()),
        ("panes", panes::examples()),
        ("recovery", recovery::examples()),
        ("resume", resume::examples()),
        ("settings", settings::examples()),
        ("succession", succession::examples()),
        ("system", system::examples()),
        ("team", team::examples()),
    ];
    for (topic, sentences) in topics {
        let lines: Vec<String> = sentences.iter().map(|(name, text)| format!("{name}: {text}")).collect();
        insta::assert_snapshot!(topic, lines.join("\n"));
    }
}

#[test]
fn what_goes_wrong_in_a_handoff() {
    let jobs = vec![Job { id: "b1".into(), kind: "shell".into(), prompt: None }];
    let reasons = [Reason::UserTyped, Reason::Interrupted, Reason::ApiError, Reason::LiveJobs(jobs)];
    let mut lines = reasons.map(|reason| Setback::PaneStaysOpen(reason).to_string()).to_vec();
    lines.push(Setback::HandoffEnded(Reason::Interrupted).to_string());
    let refusals = [
        Refusal::NoNote,
        Refusal::Launching,
        Refusal::HandedTo(any::<&SessionId>().clone()),
        Refusal::NotThisLaunch,
        Refusal::NoteChanged,
        Refusal::TooLate,
        Refusal::NotHanded,
        Refusal::NotArmed,
        Refusal::AlreadyClosing,
    ];
    lines.extend(refusals.map(|refusal| refusal.to_string()));
    insta::assert_snapshot!(lines.join("\n"));
}
