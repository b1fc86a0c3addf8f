//! `handoff draft`: begins a handoff, and tells the model all that it needs to write the note.

use super::{Workplace, save, takeover};
use crate::host::file;
use crate::ledger::State;
use crate::markdown::{bullet, fenced, list, under_headings};
use crate::note::decisions::labelled;
use crate::note::{Note, check, compose, secrets};
use crate::rules::ids::Slug;
use crate::rules::items::message::note_in_item;
use crate::rules::role::Role;
use crate::rules::succession::Step;
use crate::text::{clip, one_line, plural};
use crate::transcript::digest::Digest;
use anyhow::Result;
use std::path::{Path, PathBuf};

/// The client cuts a command's output at 30,000 characters; these shares keep the whole below that.
const WORDS_BUDGET: usize = 9000;
const ITEMS_BUDGET: usize = 4000;
const DECISIONS_BUDGET: usize = 4000;
const LIST_BUDGET: usize = 1500;

pub struct Brief {
    pub path: PathBuf,
    pub text: String,
}

pub fn draft(place: &Workplace, slug: Option<Slug>) -> Result<Brief> {
    if let Ok(ledger) = place.ledger() {
        takeover::reclaim_from_the_dead(place)?;
        ledger.step(&Step::Drafted { slug })?;
        save::gather(place, None)?;
    }
    let (state, path) = (place.state()?, place.draft_file());
    file::private_dir(&place.paths.drafts())?;
    let digest = place.digest(&state);
    let unread =
        digest.as_ref().err().map(|error| format!("Not available, so rely on the conversation: {error:#}."));
    let digest = digest.unwrap_or_default();

    let earlier = if path.exists() {
        "\nAn unsaved draft is already there: read it first, and keep what still holds."
    } else {
        ""
    };
    let steps: Vec<String> =
        steps(place, &state).iter().enumerate().map(|(at, step)| format!("{}. {step}", at + 1)).collect();
    let jobs =
        digest.live_jobs(&state.turn).into_iter().map(|job| bullet(&format!("{}: {}", job.id, job.what)));
    let files = digest.files.iter().rev().map(|file| bullet(&relative(file, &place.project)));
    let items = state.inbox.open().map(|entry| clip(&compose::item(entry), ITEMS_BUDGET / 2) + "\n");
    let decisions = state.heritage.decisions.iter().map(|decision| bullet(&clip(&labelled(decision), 600)));
    let facts = under_headings([
        ("The user's words", unread.unwrap_or_else(|| users_words(&digest, WORDS_BUDGET))),
        (
            "Files changed with Write and Edit, the latest first",
            within(files, LIST_BUDGET, "`git status` has the rest"),
        ),
        (
            "Live background work: end each and note how to restart it, or name those that stay",
            within(jobs, LIST_BUDGET, "see /tasks"),
        ),
        (
            "Issues posted (save adds these)",
            within(
                state.tally.posts().map(|post| bullet(&post.to_string())),
                LIST_BUDGET,
                "see `handoff log`",
            ),
        ),
        (
            "Open items from other sessions (save adds these in full)",
            within(items, ITEMS_BUDGET, "see `handoff item list` and `handoff item show ID`"),
        ),
        (
            "Inherited decisions (save carries these; to drop [D-1a2b3c], write `- Retired: D-1a2b3c, why`)",
            within(decisions, DECISIONS_BUDGET, "`handoff status --json` has them all"),
        ),
        ("Your earlier note, which this one replaces", earlier_note(&state)),
    ]);
    let text = format!(
        "Write the note to: {}{earlier}\nIts slug, the name it is saved under, is {}.\n{}{}",
        path.display(),
        save::slug(place, &state, None),
        under_headings([
            ("Steps", steps.join("\n")),
            (
                "Template (status: in-progress; blocked if no action is possible; done once `Done when` \
                 holds)",
                fenced(&check::template(state.seat().role))
            )
        ]),
        secrets::redact(&facts),
    );
    Ok(Brief { path, text })
}

pub fn relative(file: &str, project: &Path) -> String {
    one_line(&Path::new(file).strip_prefix(project).unwrap_or(Path::new(file)).to_string_lossy(), 300)
}

/// As many entries as fit, and a line for the rest.
fn within(entries: impl Iterator<Item = String>, budget: usize, how_to_get_more: &str) -> String {
    let (mut text, mut left_out) = (String::new(), 0);
    for entry in entries {
        if left_out == 0 && text.len() + entry.len() <= budget {
            text.push_str(&entry);
        } else {
            left_out += 1;
        }
    }
    if left_out == 0 { text } else { format!("{text}\n({left_out} more left out; {how_to_get_more}.)") }
}

/// The first prompt, then as many of the latest as fit.
pub fn users_words(digest: &Digest, budget: usize) -> String {
    let quoted = |(number, prompt): &(usize, String)| bullet(&format!("({number}) {prompt}"));
    let mut prompts = digest.prompts.iter().map(quoted);
    let first = prompts.next().unwrap_or_default();
    let mut used = first.len();
    let fits = |prompt: &String| {
        used += prompt.len();
        used <= budget
    };
    let mut latest: Vec<String> = prompts.rev().take_while(fits).collect();
    latest.reverse();
    let left_out = digest.prompt_count.saturating_sub(1 + latest.len());
    let is_cut = left_out > 0 || digest.prompts.iter().any(|(_, prompt)| prompt.ends_with('…'));
    let notice = format!(
        "\n({} left out, and a long one is cut at `…`; `handoff recall WORDS` searches them all.)",
        plural(left_out, "prompt")
    );
    format!("{first}{}{}", latest.concat(), if is_cut { &notice } else { "" })
}

fn earlier_note(state: &State) -> String {
    let note = state.succession.notes.last().and_then(|saved| Note::read(&saved.path).ok());
    note.map(|note| {
        format!("Repeat what still holds of it, above all its decisions: `handoff show {}`", note.name())
    })
    .unwrap_or_default()
}

fn steps(place: &Workplace, state: &State) -> Vec<String> {
    let seat = state.seat();
    let write = "Write the note to that path with the Write tool, in the template's form.";
    let save = format!(
        "Run `handoff save`{}. If it names lines to mend, mend them and run it again.",
        if place.project.join("openspec").is_dir() {
            ", with `--openspec ID` if the work is an OpenSpec change, whose tasks stay there"
        } else {
            ""
        }
    );
    let start = "Run `handoff start`, unless the user gave --stay. Then end your turn with a short reply: \
                 the note's path, what `start` printed, and any warning from `save`.";
    let mut steps: Vec<String> = Vec::new();
    if seat.role.is_sender() {
        steps.push("Draft and post nothing from now until this handoff ends.".into());
        steps.extend(
            (seat.role == Role::Orchestrator)
                .then(|| "Let your running tasks end, and start no more.".into()),
        );
    }
    if seat.role == Role::Operator {
        steps.extend(operator_steps(place, state));
    }
    steps.extend([write.into(), save]);
    match (seat.role, place.operator_of(state)) {
        (Role::Operator, _) => steps.extend([
            format!("{start} From the save on, handle no items: ask a latecomer to send again on `Ready:`."),
            "If the save or the start fails, or the user calls it off: run `handoff cancel`, and send each \
             holder a message that starts `Hold ended:`."
                .into(),
        ]),
        (_, Some(operator)) => steps.push(format!(
            "Send {operator} the path item that `handoff save` prints, and end your turn. It starts your \
             successor; do not run `handoff start` yourself."
        )),
        _ => steps.push(start.into()),
    }
    steps
}

fn operator_steps(place: &Workplace, state: &State) -> Vec<String> {
    let seat = state.seat();
    let in_hand = state.inbox.open().filter_map(|entry| {
        Some(format!("`handoff start {}`", crate::text::shell_word(note_in_item(&entry.item.text)?)))
    });
    let in_hand = Some(list(in_hand, 10, "see `handoff item list`"))
        .filter(|list| !list.is_empty())
        .map_or_else(|| " None is in hand now.".into(), |list| format!("\n{}", list.trim_end()));
    let mut steps = vec![
        format!(
            "Run `handoff start PATH` for every path item, also one that comes meanwhile; wait for none. A \
             failure is recorded for the note; go on. Until the next step, approve a sender's suggestion at \
             once.{in_hand}"
        ),
        format!(
            "Call ListAgents, and send each of {} and {} that is running a message that starts `Hold:`. \
             Tell the user once who holds, and that your successor's `Ready:` or their own word lifts it.",
            seat.name_of(Role::Planner),
            seat.name_of(Role::Orchestrator)
        ),
    ];
    steps.extend(
        place
            .settings
            .closing_steps
            .iter()
            .map(|step| format!("Closing step (if it fails, note that and go on): {step}")),
    );
    steps
}
