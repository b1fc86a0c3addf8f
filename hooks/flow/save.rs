//! `handoff save`: checks a draft, adds what the tool knows, and stores it.

use super::{Workplace, takeover};
use crate::dispatch::Workspace;
use crate::host::git::Repository;
use crate::ledger::{Event, Ledger, State};
use crate::note::compose::{self, Facts};
use crate::note::{Document, Front, Note, Status, check, decisions};
use crate::panes;
use crate::rules::heritage::{Decision, HeritageEvent};
use crate::rules::ids::Slug;
use crate::rules::items::message::path_item;
use crate::rules::role::Role;
use crate::rules::succession::{SavedNote, Step};
use crate::text::{one_line, shell_word};
use anyhow::{Context, Result, ensure};
use chrono::{Local, SubsecRound};

#[derive(Debug, Default)]
pub struct Request {
    pub slug: Option<Slug>,
    pub status: Option<Status>,
    pub openspec: Option<Slug>,
    pub machine_made: bool,
}

#[derive(Debug)]
pub struct Saved {
    pub note: Note,
    pub prompt: String,
    pub warnings: Vec<String>,
    /// For a sender: its operator, and the message to send it.
    pub path_item: Option<(String, String)>,
}

pub fn save(place: &Workplace, draft: &Document, request: Request) -> Result<Saved> {
    let findings: Vec<String> = check::findings(draft).iter().map(|finding| format!("  {finding}")).collect();
    ensure!(
        findings.is_empty(),
        "the note was not saved; mend these lines and save again:\n{}",
        findings.join("\n")
    );
    gather(place, request.slug.as_ref())?;
    let state = place.state()?;
    // Refused before anything is written, and again under the lock below.
    state.succession.check(&Step::Drafted { slug: None }, Local::now().to_utc())?;

    let carried = decisions::carry(&state.heritage.decisions, draft);
    let mut warnings = check::warnings(draft, state.seat().role);
    warnings.extend(
        carried
            .unknown
            .iter()
            .map(|name| format!("no inherited decision is called {name}, so that line retired nothing")),
    );
    warnings.extend(dropped_since_last_save(&state, draft));
    let repository = place.repository();
    let front = front(place, &state, draft, request, repository.as_ref())?;
    let operator = place.operator_of(&state);
    // The path item takes the first free number.
    let next_item = state.seat().role.is_sender().then(|| state.next_item() + u64::from(operator.is_some()));
    let facts = Facts {
        front: Front { next_item, ..front },
        state: &state,
        decisions: carried.decisions,
        planners: planners(place, &state),
        own_pane: (state.seat().role != Role::Solo)
            .then(|| place.own_pane(&state).ok())
            .flatten()
            .map(|live| live.pane.to_string()),
        panes: panes::describe_children(&place.paths, place.session.as_ref(), &state),
        jobs: ongoing(place, &state),
        uncommitted: repository.as_ref().map(Repository::uncommitted).unwrap_or_default(),
    };
    let note = place.shelf()?.store(
        &file_stem(&facts.front),
        |old| may_replace(place, &state, old),
        |path| facts.note(&draft.authored(), path),
    )?;

    if let Ok(ledger) = place.ledger() {
        let recorded = ledger.update(|journal| {
            if !carried.retired.is_empty() {
                journal.push(Event::Heritage(HeritageEvent::Retired(carried.retired.clone())));
            }
            Ok(journal.step(Step::Saved(SavedNote { path: note.path.clone(), hash: note.hash.clone() }))?)
        });
        recorded.with_context(|| {
            format!("the note is at {}, but the ledger could not record it", note.path.display())
        })?;
    }
    warnings.extend(exclude_advice(&note));
    let path_item =
        operator.map(|operator| (operator, path_item(&state.sender_name(), state.next_item(), &note.path)));
    Ok(Saved { prompt: compose::prompt(&facts.front, &state, &note.path), note, warnings, path_item })
}

fn front(
    place: &Workplace,
    state: &State,
    draft: &Document,
    request: Request,
    repository: Option<&Repository>,
) -> Result<Front> {
    let seat = state.seat();
    let branch = repository.and_then(Repository::branch);
    // It starts the next session's prompt, so it is held to a slug's few characters.
    let drafted_change = draft
        .front
        .openspec
        .as_deref()
        .map(|change| change.parse::<Slug>().context("the draft's `openspec` is not a change id"))
        .transpose()?;
    let project_root = Repository::containing(&place.project).map(|own| own.root);
    Ok(Front {
        status: request.status.unwrap_or(draft.front.status),
        head: repository.and_then(Repository::head),
        branch,
        written: Some(Local::now().trunc_subsecs(0).fixed_offset()),
        openspec: request.openspec.or(drafted_change).map(|change| change.to_string()),
        session: place.session.clone(),
        role: seat.role,
        slug: Some(slug(place, state, request.slug.as_ref()).to_string()),
        milestone: draft.front.milestone.clone().or_else(|| inherited_front(state).milestone),
        worktree: repository
            .filter(|used| Some(&used.root) != project_root.as_ref())
            .map(|used| used.root.to_string_lossy().into_owned()),
        machine_made: request.machine_made,
        next_item: None,
        unreadable: Vec::new(),
    })
}

fn inherited_front(state: &State) -> Front {
    state
        .heritage
        .note
        .as_deref()
        .and_then(|path| Note::read(path).ok())
        .map(|note| note.document.front)
        .unwrap_or_default()
}

/// A team's slug; else the one asked for, the inherited note's, the branch or the project's name.
pub fn slug(place: &Workplace, state: &State, asked: Option<&Slug>) -> Slug {
    let seat = state.seat();
    let named = match seat.role {
        Role::Solo => asked
            .or(state.succession.slug.as_ref())
            .map(Slug::to_string)
            .or_else(|| inherited_front(state).slug),
        _ => Some(seat.slug),
    };
    let project = || place.project.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Slug::nearest(&named.or_else(|| place.repository()?.branch()).unwrap_or_else(project))
}

/// Fetches from the predecessors what the note must hold: late items, and, where a `/clear` came
/// between and loaded no note, the decisions of their last note on the same work.
pub fn gather(place: &Workplace, asked: Option<&Slug>) -> Result<()> {
    let state = place.state()?;
    takeover::collect(place, &state, usize::MAX)?;
    if state.heritage.note.is_some() || state.heritage.ancestors.is_empty() {
        return Ok(());
    }
    let slug = slug(place, &state, asked);
    let is_on_this_work = |note: &Note| {
        note.role() == state.seat().role
            && note.slug() == slug.as_str()
            && note.document.front.session.as_ref().is_some_and(|author| state.heritage.descends_from(author))
    };
    let Some(note) = place.shelf()?.notes()?.into_iter().find(is_on_this_work) else { return Ok(()) };
    place.ledger()?.push(&Event::Heritage(HeritageEvent::Resumed {
        decisions: decisions::standing(&note.document),
        note: note.path,
    }))
}

/// A session's own decisions are its to reword, so those of its last save are named, not carried.
fn dropped_since_last_save(state: &State, draft: &Document) -> Vec<String> {
    let Some(Ok(earlier)) = state.succession.notes.last().map(|saved| Note::read(&saved.path)) else {
        return Vec::new();
    };
    let kept: Vec<String> =
        decisions::standing(draft).iter().chain(&state.heritage.decisions).map(Decision::wording).collect();
    let dropped = decisions::standing(&earlier.document)
        .into_iter()
        .filter(|decision| !kept.contains(&decision.wording()));
    dropped
        .map(|decision| {
            format!(
                "your last save had this decision, and this one does not; if it still holds, add it and \
                 save again: {}",
                one_line(&decision.0, 200)
            )
        })
        .collect()
}

fn file_stem(front: &Front) -> String {
    let slug = front.slug.as_deref().unwrap_or_default();
    match (front.role, front.written) {
        (Role::Solo, _) | (_, None) => slug.to_owned(),
        (role, Some(written)) => format!("{}-{slug}-{role}", written.format("%Y-%m-%d-%H%M")),
    }
}

/// A session replaces its own note. A solo one also replaces that of a session that is over.
fn may_replace(place: &Workplace, state: &State, old: &Note) -> bool {
    let Some(author) =
        old.document.front.session.as_ref().filter(|&author| Some(author) != place.session.as_ref())
    else {
        return true;
    };
    let is_over = |other: State| {
        other.succession.successor().is_some()
            || (!takeover::may_be_live(&other) && other.inbox.open().next().is_none())
    };
    // A session that has no ledger yet is in the middle of its first save.
    let is_saving = |other: &State| {
        other.last_event.is_none() && (Local::now().to_utc() - old.time().1).num_seconds() < 10
    };
    state.seat().role == Role::Solo
        && Ledger::of(&place.paths, author).read().is_ok_and(|other| !is_saving(&other) && is_over(other))
}

fn planners(place: &Workplace, state: &State) -> Vec<String> {
    let mates =
        if state.seat().role == Role::Operator { place.teammates(&state.seat().slug) } else { Vec::new() };
    let planners = mates.iter().filter(|mate| mate.seat().role == Role::Planner);
    planners
        .map(|planner| {
            format!("{}, {}", planner.sender_name(), compose::planner_kind(planner.seat().initial))
        })
        .collect()
}

/// Background tasks, scheduled jobs and dispatches that have not ended.
fn ongoing(place: &Workplace, state: &State) -> Vec<String> {
    let jobs = place.digest(state).unwrap_or_default().live_jobs(&state.turn);
    let mut lines: Vec<String> = jobs
        .into_iter()
        .map(|job| format!("Live in the old session at the save: {} ({})", job.id, job.what))
        .collect();
    if let Ok(workspace) = Workspace::find(&place.dispatch_folder()) {
        let unfinished = workspace
            .dispatches()
            .unwrap_or_default()
            .into_iter()
            .filter(|dispatch| !dispatch.status().is_ok_and(|status| status.is_final()));
        lines.extend(unfinished.map(|dispatch| {
            format!(
                "Unfinished dispatch: {} ({}); `handoff dispatch resume` prints it",
                dispatch.path.display(),
                dispatch.status_name()
            )
        }));
    }
    lines
}

fn exclude_advice(note: &Note) -> Option<String> {
    let folder = note.path.parent()?;
    let repository = Repository::containing(folder).filter(|repository| !repository.ignores(&note.path))?;
    let pattern = format!("/{}/", folder.strip_prefix(&repository.root).ok()?.display());
    let exclude = repository.common_dir()?.join("info/exclude");
    Some(format!(
        "git would track this note. Tell the user that this keeps notes out of commits: echo {} >> {}",
        shell_word(&pattern),
        shell_word(&exclude.to_string_lossy())
    ))
}
