//! Begins a handoff, and tells the model all that it needs to write the note.

use super::lists::Lists;
use super::{save, successor, takeover};
use crate::notes::digest::{Digest, Order};
use crate::notes::{Note, WorkTree, carry, check, find, secrets};
use crate::os::file;
use crate::scope::Scope;
use crate::session::State;
use crate::session::ids::Slug;
use crate::session::request::Wishes;

use crate::session::role::Role;
use crate::session::succession::Step;
use crate::text::markdown::{fenced, under_headings};
use crate::text::{clip, shell_word};
use crate::{harness, say, team};
use anyhow::Result;
use std::path::PathBuf;

/// A client cuts a command's output at 30,000 characters.
pub const ROOM_IN_OUTPUT: usize = 25_000;
/// What the headings and the lines about what was left out may take.
const OVERHEAD: usize = 1500;

pub struct Instructions {
    /// Where the draft is to be written.
    pub path: PathBuf,
    pub text: String,
}

/// The text keeps within `room` bytes, and says what it leaves out.
pub fn draft(scope: &Scope, wishes: &Wishes, room: usize) -> Result<Instructions> {
    if let Some(agent) = &wishes.with {
        successor::check_role(&scope.state()?, harness::named(Some(agent.as_str())))?;
    }
    if scope.session.is_some() {
        takeover::reclaim_from_the_dead(scope)?;
        scope.ledger()?.step(&Step::Drafted { slug: wishes.slug.clone() })?;
        save::gather_from_ancestors(scope, None)?;
    }
    let (state, path) = (scope.state()?, find::draft_file(scope));
    // A sandboxed model may be unable to make the folder itself.
    if !scope.harness.drafts_in_the_project() || file::link_between(&scope.project, &path).is_none() {
        file::private_dir(path.parent().unwrap_or(&path))?;
    }

    let mut text = say::draft::opening(&path, &save::slug(scope, &state, None)) + "\n";
    if path.exists() {
        text += &(say::draft::draft_is_there() + "\n");
    }
    if let Some(words) = &wishes.guidance {
        text += &(say::draft::guidance(&clip(words, 1000)) + "\n");
    }
    let steps =
        steps(scope, &state, wishes).into_iter().zip(1..).map(|(step, number)| format!("{number}. {step}\n"));
    let template =
        format!("{}\n{}", fenced(&check::template(state.role())), say::draft::about_the_front_matter());
    text +=
        &under_headings([("Steps".to_owned(), steps.collect()), (say::draft::template_heading(), template)]);
    text += &secrets::redact(&facts(scope, &state, room.saturating_sub(text.len() + OVERHEAD)));
    Ok(Instructions { path, text })
}

/// What the transcript, the ledger and git know.
fn facts(scope: &Scope, state: &State, room: usize) -> String {
    let (digest, unread) = match Digest::read(scope, state) {
        Ok(digest) => (digest, None),
        Err(error) => (Digest::default(), Some(say::draft::transcript_unread(&error))),
    };
    let (tree, carried) = (WorkTree::of(scope), carry::with_tasks(&state.inherited, digest.tasks.iter()));
    let mut lists = Lists::within(room);
    let jobs = digest.live_jobs(&state.turn).into_iter().map(|(id, what)| format!("{id}: {what}"));
    lists.add(say::draft::jobs_heading(), jobs, "/tasks");
    lists.add(say::draft::goal_heading(), digest.live_goal.clone(), "/goal");
    lists.add_carried(&carried, [say::draft::loose_ends_heading(), say::draft::decisions_heading()]);
    lists.add_open_items(say::draft::items_heading(), state);
    lists.add(
        say::draft::asked_heading(),
        state.team.asked.iter().map(say::team::still_unanswered),
        "handoff log",
    );
    lists.add(say::draft::files_heading(), digest.changed_files(&scope.project, &tree), "git status");
    lists.add(say::draft::posts_heading(), state.counts.posts.iter().map(ToString::to_string), "handoff log");
    let (lists, room_left) = lists.finish();

    let earlier = state.succession.notes.last().and_then(|saved| Note::read(&saved.path).ok());
    let earlier = earlier.map(|note| say::draft::repeat_earlier_note(&note.name())).unwrap_or_default();
    let mut users_words = unread.unwrap_or_else(|| digest.users_words(room_left, Order::AsSaid));
    if !digest.last_prompt().is_empty() {
        users_words = format!("{}\n\n{}", users_words.trim_end(), say::draft::may_be_rewound());
    }
    under_headings([(say::draft::users_words_heading(), users_words)])
        + &lists
        + &under_headings([(say::draft::earlier_note_heading(), earlier)])
}

fn steps(scope: &Scope, state: &State, wishes: &Wishes) -> Vec<String> {
    let mut steps = match state.role() {
        Role::Solo => Vec::new(),
        Role::Operator => operators_first_steps(scope, state),
        Role::Planner => vec![say::team::step_post_nothing()],
        Role::Orchestrator => vec![say::team::step_post_nothing(), say::team::step_let_tasks_end()],
    };
    steps.extend(
        carry::request_to_merge(&state.inherited.bullets).map(|request| format!("Note that {request}.")),
    );
    steps.push(say::draft::step_write(scope.names()));

    let operator = team::operator_of(scope, state);
    let command = match wishes.with.as_ref().map(Slug::as_str).or(state.crosses_to(&scope.policy)) {
        _ if wishes.stay || operator.is_some() => "handoff save".to_owned(),
        Some(agent) => format!("handoff save --start --with {}", shell_word(agent)),
        None => "handoff save --start".to_owned(),
    };
    // A write over a draft that the model has not read fails, and the old draft must not be saved in its place.
    let when = if find::draft_file(scope).exists() {
        say::draft::after_the_write()
    } else {
        say::draft::with_the_write()
    };
    let mut save = say::draft::step_save(&command, &when);
    if scope.project.join("openspec").is_dir() {
        save = format!("{save} {}", say::draft::for_openspec());
    }
    steps.push(save);

    match operator {
        Some(operator) if !wishes.stay => steps.push(say::team::step_send_path_item(&operator)),
        _ if state.role() == Role::Operator => {
            steps.push(format!("{} {}", say::draft::step_end(), say::team::no_items_after_the_save()));
            steps.push(say::team::step_if_called_off());
        }
        _ => steps.push(say::draft::step_end()),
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
