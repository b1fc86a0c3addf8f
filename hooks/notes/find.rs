//! Which note a command means, and which session wrote it.

use super::{Note, NotesFolder};
use crate::os::file;
use crate::say::notes as say;
use crate::scope::Scope;
use crate::session::State;
use crate::session::ids::{SessionId, Slug};
use crate::session::role::Role;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

/// Where the session writes its draft.
pub fn draft_file(scope: &Scope) -> PathBuf {
    scope
        .paths
        .drafts()
        .join(format!("{}.md", scope.session.as_ref().map_or("no-session", SessionId::as_str)))
}

/// The note at a path, or the newest note with a name or slug.
pub fn named(scope: &Scope, reference: &str) -> Result<Note> {
    let reference = reference.strip_prefix('@').unwrap_or(reference);
    if reference.contains('/') || (reference.ends_with(".md") && Path::new(reference).exists()) {
        return at_path(scope, reference);
    }
    let name = reference.strip_suffix(".md").unwrap_or(reference);
    let folder = NotesFolder::of(scope)?;
    let mut notes = if name.contains('@') {
        folder.history()?
    } else {
        name.parse::<Slug>()?;
        folder.notes()?
    };
    // A team's notes share a slug, so the caller's own role goes first.
    let role = scope.state()?.role();
    notes.sort_by_key(|note| (note.name() != name, note.role() != role));
    let found = notes.into_iter().find(|note| note.name() == name || note.slug() == name);
    found.with_context(|| say::no_note_called(name, &folder.path))
}

/// Commands on notes run without a permission prompt, so they must not become a way to read any file. The
/// path has to be in the project or in the notes folder, or be one that a ledger recorded.
fn at_path(scope: &Scope, reference: &str) -> Result<Note> {
    let path = Path::new(reference);
    let is_near = file::is_inside(path, &scope.project)
        || NotesFolder::of(scope).is_ok_and(|folder| file::is_inside(path, &folder.path));
    let was_saved_here =
        |note: &Note| author(scope, note).is_some_and(|(_, state)| state.succession.has_saved(&note.path));
    let note = Note::read(path);
    ensure!(is_near || note.as_ref().is_ok_and(was_saved_here), say::is_outside(reference, &scope.project));
    let note = note?;
    ensure!(note.document.is_note(), say::not_a_note(reference));
    Ok(note)
}

/// The session that saved `note`, with its whole state. A note only claims a session, so that session's
/// ledger must agree.
pub fn author(scope: &Scope, note: &Note) -> Option<(SessionId, State)> {
    let session = note.document.front.session.clone()?;
    let state = scope.paths.ledger(&session).read().ok()?;
    let agrees =
        state.succession.notes.iter().any(|saved| saved.path == note.path || saved.hash == note.hash);
    agrees.then_some((session, state))
}

/// The note that is meant when none is named. It is the one that this session took up, or else the newest
/// for its role and team, by preference one from its branch.
pub fn default(scope: &Scope) -> Result<Note> {
    let state = scope.state()?;
    if let Some(Ok(note)) = state.inherited.note.as_deref().map(Note::read) {
        return Ok(note);
    }
    let (folder, own) = (NotesFolder::of(scope)?, state.team_role());
    let branch = scope.repository().and_then(|repository| repository.branch());
    let is_for_this_role = |note: &Note| {
        note.role() == own.role
            && (own.role == Role::Solo || note.slug() == Slug::nearest(&own.slug).as_str())
    };
    let found = folder
        .notes()?
        .into_iter()
        .filter(is_for_this_role)
        .min_by_key(|note| note.document.front.branch != branch);
    found.with_context(|| say::no_note_for(own.role, &folder.path))
}

/// A note of the same role and slug that a session here saved after `given`.
pub fn newer_than(scope: &Scope, given: &Note) -> Result<Option<Note>> {
    let folder = NotesFolder { path: given.path.parent().unwrap_or(&given.path).to_owned() };
    let is_newer = |note: &Note| {
        if note.role() != given.role() || note.slug() != given.slug() || note.time() <= given.time() {
            return false;
        }
        let Some((session, state)) = author(scope, note) else { return false };
        // Two solo sessions on one branch get the same slug by default, though their work is unrelated.
        match &given.document.front.session {
            Some(earlier) if given.role() == Role::Solo => {
                session == *earlier || state.inherited.descends_from(earlier)
            }
            _ => true,
        }
    };
    Ok(folder.notes()?.into_iter().find(is_newer))
}
