//! Which note a command means, and which session wrote it.

use super::Workplace;
use crate::host::file;
use crate::ledger::{Ledger, State};
use crate::note::{Note, Shelf};
use crate::rules::ids::{SessionId, Slug};
use crate::rules::role::Role;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

impl Workplace {
    pub fn shelf(&self) -> Result<Shelf> {
        Shelf::new(
            &self.project,
            self.settings.notes_folder.as_deref().map(|folder| self.project.join(self.paths.expand(folder))),
        )
    }

    pub fn draft_file(&self) -> PathBuf {
        self.paths
            .drafts()
            .join(format!("{}.md", self.session.as_ref().map_or("no-session", SessionId::as_str)))
    }

    /// The note at a path, or the newest of a name or slug. These commands run without a permission
    /// prompt, so a path must be in the project or the notes folder, or be one that a ledger recorded.
    pub fn note(&self, reference: &str) -> Result<Note> {
        let reference = reference.strip_prefix('@').unwrap_or(reference);
        let shelf = self.shelf();
        if reference.contains('/') || (reference.ends_with(".md") && Path::new(reference).exists()) {
            let path = Path::new(reference);
            let is_near = file::is_inside(path, &self.project)
                || shelf.is_ok_and(|shelf| file::is_inside(path, &shelf.folder));
            let note = Note::read(path);
            ensure!(
                is_near
                    || note.as_ref().is_ok_and(|note| self
                        .author(note)
                        .is_some_and(|(_, author)| author.succession.recorded(&note.path))),
                "{reference} is outside the project and its notes folder, and no session here saved it; \
                 copy it into {}",
                self.project.display()
            );
            let note = note?;
            ensure!(
                note.document.is_note(),
                "{reference} is not a handoff note: it has no Goal, Decisions or Next section"
            );
            return Ok(note);
        }
        let name = reference.strip_suffix(".md").unwrap_or(reference);
        let shelf = shelf?;
        let mut notes = if name.contains('@') {
            shelf.history()?
        } else {
            name.parse::<Slug>().and_then(|_| shelf.notes())?
        };
        // A team's notes share a slug, so the caller's own role goes first.
        let role = self.state()?.seat().role;
        notes.sort_by_key(|note| (note.name() != name, note.role() != role));
        let found = notes.into_iter().find(|note| note.name() == name || note.slug() == name);
        found.with_context(|| {
            format!(
                "there is no note called {name:?} in {}; `handoff list` shows them",
                shelf.folder.display()
            )
        })
    }

    /// The session that saved `note`. A note only claims its session; the ledger must agree.
    pub fn author(&self, note: &Note) -> Option<(Ledger, State)> {
        let ledger = Ledger::of(&self.paths, note.document.front.session.as_ref()?);
        let state = ledger.read().ok()?;
        state
            .succession
            .notes
            .iter()
            .any(|saved| saved.path == note.path || saved.hash == note.hash)
            .then_some((ledger, state))
    }

    /// The note that is meant when none is named: the one that this session took up, or else the
    /// newest for its role, by preference from its branch. Never another role's or team's.
    pub fn default_note(&self) -> Result<Note> {
        let state = self.state()?;
        if let Some(Ok(note)) = state.heritage.note.as_deref().map(Note::read) {
            return Ok(note);
        }
        let (shelf, seat) = (self.shelf()?, state.seat());
        let branch = self.repository().and_then(|repository| repository.branch());
        let is_for_this_seat = |note: &Note| {
            note.role() == seat.role
                && (seat.role == Role::Solo || note.slug() == Slug::nearest(&seat.slug).as_str())
        };
        let found = shelf
            .notes()?
            .into_iter()
            .filter(is_for_this_seat)
            .min_by_key(|note| note.document.front.branch != branch);
        found.with_context(|| {
            format!(
                "there is no note for this {} session in {}; name one from `handoff list`, or write one \
                 with `handoff rescue`",
                seat.role,
                shelf.folder.display()
            )
        })
    }
}
