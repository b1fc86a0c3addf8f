//! Begins a handoff, and tells the model all that it needs to write the note.

use super::{save, takeover};
use crate::notes::decisions::labelled;
use crate::notes::digest::Digest;
use crate::notes::{Note, check, find, secrets};
use crate::os::file;
use crate::scope::Scope;
use crate::session::State;
use crate::session::ids::Slug;

use crate::session::role::Role;
use crate::session::succession::Step;
use crate::text::markdown::{bullet, fenced, under_headings};
use crate::text::{clip, shell_word};
use crate::{say, team};
use anyhow::Result;
use std::path::PathBuf;

/// A client cuts a command's output at 30,000 characters. These shares keep the whole below that.
const WORDS_BUDGET: usize = 9000;
const ITEMS_BUDGET: usize = 4000;
const DECISIONS_BUDGET: usize = 4000;
const LIST_BUDGET: usize = 1500;

pub struct Instructions {
    /// Where the draft is to be written.
    pub path: PathBuf,
    pub text: String,
}

pub fn draft(scope: &Scope, slug: Option<Slug>) -> Result<Instructions> {
    if scope.session.is_some() {
        takeover::reclaim_from_the_dead(scope)?;
        scope.ledger()?.step(&Step::Drafted { slug })?;
        save::gather_from_ancestors(scope, None)?;
    }
    let (state, path) = (scope.state()?, find::draft_file(scope));
    file::private_dir(&scope.paths.drafts())?;

    let mut text = say::draft::opening(&path, &save::slug(scope, &state, None)) + "\n";
    if path.exists() {
        text += &(say::draft::draft_is_there() + "\n");
    }
    let steps = steps(scope, &state).into_iter().zip(1..).map(|(step, number)| format!("{number}. {step}\n"));
    text += &under_headings([
        ("Steps".to_owned(), steps.collect()),
        (say::draft::template_heading(), fenced(&check::template(state.role()))),
    ]);
    text += &secrets::redact(&facts(scope, &state));
    Ok(Instructions { path, text })
}

/// What the transcript and the ledger know.
fn facts(scope: &Scope, state: &State) -> String {
    let (digest, users_words) = match Digest::read(scope, state) {
        Ok(digest) => {
            let words = digest.users_words(WORDS_BUDGET);
            (digest, words)
        }
        Err(error) => (Digest::default(), say::draft::transcript_unread(&error)),
    };
    let files = digest.changed_files(&scope.project).map(|file| bullet(&file));
    let jobs = digest.live_jobs(&state.turn).into_iter().map(|(id, what)| bullet(&format!("{id}: {what}")));
    let posts = state.counts.posts.iter().map(|post| bullet(&post.to_string()));
    let items = state.inbox.open().map(|entry| clip(&say::items::in_full(entry), ITEMS_BUDGET / 2) + "\n");
    let decisions = state.inherited.decisions.iter().map(|decision| bullet(&clip(&labelled(decision), 600)));
    let earlier = state.succession.notes.last().and_then(|saved| Note::read(&saved.path).ok());
    under_headings([
        (say::draft::users_words_heading(), users_words),
        (say::draft::files_heading(), within(files, LIST_BUDGET, "git status")),
        (say::draft::jobs_heading(), within(jobs, LIST_BUDGET, "/tasks")),
        (say::draft::posts_heading(), within(posts, LIST_BUDGET, "handoff log")),
        (say::draft::items_heading(), within(items, ITEMS_BUDGET, "handoff item list")),
        (say::draft::decisions_heading(), within(decisions, DECISIONS_BUDGET, "handoff status --json")),
        (
            say::draft::earlier_note_heading(),
            earlier.map(|note| say::draft::repeat_earlier_note(&note.name())).unwrap_or_default(),
        ),
    ])
}

/// As many entries as fit in `budget` bytes, and a line that names the command that shows the rest.
fn within(entries: impl Iterator<Item = String>, budget: usize, command: &str) -> String {
    let (mut text, mut left_out) = (String::new(), 0);
    for entry in entries {
        if left_out == 0 && text.len() + entry.len() <= budget {
            text.push_str(&entry);
        } else {
            left_out += 1;
        }
    }
    if left_out == 0 { text } else { format!("{text}\n{}", say::draft::left_out(left_out, command)) }
}

fn steps(scope: &Scope, state: &State) -> Vec<String> {
    let mut steps = match state.role() {
        Role::Solo => Vec::new(),
        Role::Operator => operators_first_steps(scope, state),
        Role::Planner => vec![say::team::step_post_nothing()],
        Role::Orchestrator => vec![say::team::step_post_nothing(), say::team::step_let_tasks_end()],
    };
    steps.push(say::draft::step_write(scope.names()));
    steps.push(if scope.project.join("openspec").is_dir() {
        format!("{} {}", say::draft::step_save(), say::draft::for_openspec())
    } else {
        say::draft::step_save()
    });
    if state.role() == Role::Operator {
        steps.push(format!("{} {}", say::draft::step_start(), say::team::no_items_after_the_save()));
        steps.push(say::team::step_if_called_off());
    } else if let Some(operator) = team::operator_of(scope, state) {
        steps.push(say::team::step_send_path_item(&operator));
    } else {
        steps.push(say::draft::step_start());
    }
    steps
}

fn operators_first_steps(scope: &Scope, state: &State) -> Vec<String> {
    let paths = state.inbox.open().filter_map(|entry| entry.item.note());
    let commands = paths.map(|path| format!("`handoff start {}`", shell_word(path)));
    let mut in_hand = say::notes::list(commands, 10, "handoff item list");
    if in_hand.is_empty() {
        in_hand = say::team::no_path_item_in_hand();
    }
    let [planner, orchestrator] =
        [Role::Planner, Role::Orchestrator].map(|role| state.team_role().name_of(role));
    let mut steps = vec![
        say::team::step_start_path_items(in_hand.trim_end()),
        say::team::step_hold(&planner, &orchestrator, scope.names()),
    ];
    steps.extend(scope.settings.closing_steps.iter().map(|step| say::team::step_closing(step)));
    steps
}
