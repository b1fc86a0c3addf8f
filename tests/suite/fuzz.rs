//! Mutates real inputs for each parser that we wrote. None may panic, and each keeps a promise.
//!
//! `HANDOFF_FUZZ_CASES=200000 cargo test fuzz` runs it for longer.

use crate::support::{fixture, note, seeded, usage_row};
use handoff::host::paths::Paths;
use handoff::install::entries::{self, Entries};
use handoff::note::{Document, check, decisions, secrets};
use handoff::rules::count::{Outcome, Plan};
use handoff::rules::items::{Item, message};
use handoff::rules::policy::Policy;
use handoff::settings::{Scope, Settings};
use handoff::wire::{input::Input, mend_json, prompt::Prompt};
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// What these parsers give a meaning to, and what trips up code that counts bytes.
const PIECES: &[&str] = &[
    "\n",
    "\r\n",
    "\t",
    " ",
    "  ",
    "é",
    "İ",
    "😀",
    "\u{A0}",
    "\u{FEFF}",
    "\0",
    "\\",
    "\\u",
    "\\ud83d",
    "\"",
    "'",
    "`",
    "```",
    "$(",
    ")",
    "(",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    ";",
    "|",
    "&&",
    "<<EOF",
    "EOF",
    ">",
    "<!--",
    "-->",
    "#",
    "## ",
    "---",
    "- ",
    "1.",
    "2) ",
    "Q1",
    "999999999999999999999",
    "x-1",
    "Still open: ",
    "Retired: ",
    "/issues/",
    "https://",
    "gh issue create",
    "-b",
    "null",
    "\"usage\"",
];

fn mutated(seeds: Vec<String>) -> impl Strategy<Value = String> {
    let edit = (
        any::<Index>(),
        prop_oneof![4 => Just(0), 3 => 0..4usize, 1 => 0..60usize],
        prop::option::weighted(0.8, select(PIECES)),
    );
    (select(seeds), prop::collection::vec(edit, 0..8)).prop_map(|(mut text, edits)| {
        for (at, cut, piece) in edits {
            let at = text.floor_char_boundary(at.index(text.len() + 1));
            text.replace_range(at..text.floor_char_boundary(at + cut), piece.unwrap_or_default());
        }
        text
    })
}

fn of(seeds: &[&str]) -> impl Strategy<Value = String> + use<> {
    mutated(seeds.iter().map(|&seed| seed.to_owned()).collect())
}

fn payloads() -> Vec<String> {
    handoff::host::file::list(&fixture("payloads"))
        .unwrap()
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .filter(|text| text.len() < 4000)
        .collect()
}

fn cases() -> u32 {
    handoff::host::env::var("HANDOFF_FUZZ_CASES").map_or(300, |cases| cases.parse().unwrap())
}

proptest! {
    #![proptest_config(seeded(cases()))]

    #[test]
    fn hook_input_never_names_a_file_outside_the_ledgers(text in mutated(payloads())) {
        let json = mend_json(text.as_bytes());
        prop_assert_eq!(json.len(), text.len());
        if let Ok(input) = serde_json::from_str::<Input>(&json) {
            prop_assert!(!input.session_id.as_str().contains('/'));
            if let Prompt::Peers(messages) = Prompt::of(&input.prompt) {
                prop_assert!(messages.iter().all(|message| input.prompt.contains(message.body)));
            }
        }
    }

    #[test]
    fn a_whole_last_row_is_read_whatever_comes_before(
        junk in mutated(vec![usage_row(5000).to_string()]), is_last in any::<bool>(),
    ) {
        let file = tempfile::NamedTempFile::new().unwrap();
        let row = usage_row(90_000);
        std::fs::write(&file, if is_last { format!("{junk}\n{row}") } else { format!("{row}\n{junk}") })
            .unwrap();
        let tokens = handoff::transcript::tail::read(file.path()).map(|reading| reading.tokens);
        prop_assert!(tokens.is_some() && (!is_last || tokens == Some(90_000)));
    }

    #[test]
    fn a_message_answers_only_questions_that_were_asked(
        asked in of(&["x asks.\nx-1\n1. CSV?\n   1. sub\n2. Keep?", "Report: done\nx-1"]),
        reply in of(&["x-1\n1. CSV; 2. No\nStill open: 3", "**x-1**: Q1 yes\nx-2\n1-2: no"]),
    ) {
        let id = message::opening_id(&asked, "x-1530");
        prop_assert!(id.is_none_or(|(sender, _)| sender.starts_with('x')));
        let item = Item::new("x-1".into(), "x".into(), asked);
        let answered = handoff::rules::items::answer::answer_to(&reply, "x-1", &["x-1", "x-2"])
            .map(|answer| item.answered_by(&answer))
            .unwrap_or_default();
        prop_assert!(answered.iter().all(|question| item.unanswered().contains(&question.number)));
        prop_assert!(answered.is_empty() || message::names_id(&reply, "x-1"));
    }

    #[test]
    fn a_failed_call_counts_no_more_than_its_output_shows(
        script in of(&["for t in a {1..3}; do u=$(gh issue create -t \"$t\" -b \"$(cat <<'EOF'\nx\nEOF\n)\"); done 2>&1 | tail -1", "f() { bash -c 'env A=1 gh api repos/a/b/issues -f t=1'; }; f; cat <<EOF\n`gh issue edit 4 -bx`\nEOF"]),
        output in of(&["https://github.com/a/b/issues/4\n{\"html_url\":\"https://h/a/b/issues/5\"}", "✓ Closed issue a/b#4 (T)", ""]),
    ) {
        let hits = Plan::of(&script, &Policy::default())
            .map(|plan| plan.confirm(&Outcome { output: &output, succeeded: false }))
            .unwrap_or_default();
        prop_assert!(hits.len() <= 2 * output.matches("issue").count());
    }

    #[test]
    fn the_decisions_of_a_note_that_passes_are_carried_whole(
        text in mutated(vec![format!("---\nhead: 12 # x\nwritten: 2026-12-25 10:00\n---\n{}", note("g", "- Use A,\n  not B.\n  - why\n1. Keep `c`.\n\nA paragraph.\n\n```\ncode\n```"))]),
    ) {
        let draft = Document::parse(text);
        prop_assert!(
            secrets::find(&draft.text).iter().all(|(range, _)| draft.text.get(range.clone()).is_some())
        );
        if check::findings(&draft).is_empty() {
            let standing = decisions::standing(&draft);
            let inherited = handoff::markdown::bullets(standing.iter().map(decisions::labelled));
            let next = decisions::standing(&Document::parse(format!(
                "## Decisions\nnone\n\n## Inherited decisions\n\n{inherited}\n## Prompt\n\nx\n"
            )));
            prop_assert_eq!(
                next.iter().map(|decision| decision.wording()).collect::<Vec<_>>(),
                standing.iter().map(|decision| decision.wording()).collect::<Vec<_>>()
            );
        }
    }

    #[test]
    fn a_settings_edit_is_refused_or_complete_and_reversible(
        text in of(&["{\n  \"a\": [1, \"é\"],\n  \"hooks\": {\"Stop\": [{\"hooks\": []}]}\n}\n", "{\"permissions\":{\"allow\":[\"x\"]}}"]),
    ) {
        let entries = Entries::new(&Paths { home: "/h".into(), config: "/h/c".into() });
        if let Ok((installed, added)) = entries.add(&text) {
            prop_assert_eq!(entries.missing(&installed).unwrap(), Vec::<String>::new());
            let squeezed = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert!(
                text.trim_start_matches('\u{FEFF}').trim().is_empty()
                    || squeezed(&entries::remove(&installed, &added).unwrap()) == squeezed(&text),
                "not reversible"
            );
        }
    }

    #[test]
    fn a_projects_settings_never_reach_the_users_own(
        text in of(&["[thresholds]\npost = 3\n[start]\nargs = ['x']\n[counters.a]\ncommand = 'b c'\n[on_due]\nsolo = 'start'"]),
    ) {
        let mut settings = Settings::default();
        settings.read(&text, "handoff.toml".as_ref(), Scope::Project);
        prop_assert_eq!(
            (settings.start, settings.policy.starting_roles),
            (Settings::default().start, Policy::default().starting_roles)
        );
        prop_assert!(settings.problems.iter().all(|problem| problem.line <= text.split('\n').count()));
    }
}
