//! The folder of notes. Nothing here destroys text: what is replaced or removed goes to `.history/`.

use super::document::Document;
use crate::os::file::{self, MIB, PRIVATE};
use crate::os::lock;
use crate::say::notes as say;
use crate::scope::Scope;
use crate::session::role::Role;
use crate::text;
use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Local, Utc};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

const MOST_NOTE: u64 = 16 * MIB;

#[derive(Clone, Debug)]
pub struct Note {
    /// Its symlinks are resolved.
    pub path: PathBuf,
    pub document: Document,
    pub hash: String,
    pub modified: DateTime<Utc>,
}

impl Note {
    pub fn read(path: &Path) -> Result<Self> {
        let path = file::resolve(path)?;
        let bytes = file::read(&path, MOST_NOTE)?.with_context(|| say::no_note_at(&path))?;
        let modified = path.metadata()?.modified()?.into();
        Ok(Self {
            document: Document::parse(text::decode(&bytes)),
            hash: text::digest(&bytes),
            path,
            modified,
        })
    }

    pub fn name(&self) -> String {
        file::stem(&self.path)
    }

    pub fn slug(&self) -> String {
        self.document.front.slug.clone().unwrap_or_else(|| self.name())
    }

    pub fn role(&self) -> Role {
        self.document.front.role
    }

    /// When it was written. The file's own time settles two of the same second.
    pub fn time(&self) -> (DateTime<Utc>, DateTime<Utc>) {
        (self.document.front.written.map_or(self.modified, |written| written.to_utc()), self.modified)
    }
}

#[derive(Clone, Debug)]
pub struct NotesFolder {
    /// Its symlinks are resolved.
    pub path: PathBuf,
}

impl NotesFolder {
    /// A folder that the user's own settings name may be anywhere. The default one must be in the project.
    pub fn of(scope: &Scope) -> Result<Self> {
        if let Some(chosen) = &scope.settings.notes_folder {
            return Ok(Self { path: file::resolve(&scope.configured_folder(chosen))? });
        }
        let default = scope.paths.notes_in_project();
        let path = file::resolve(&scope.project.join(&default))?;
        ensure!(file::is_inside(&path, &scope.project), say::folder_leads_outside(&default, &path));
        Ok(Self { path })
    }

    /// The newest first.
    pub fn notes(&self) -> Result<Vec<Note>> {
        self.notes_in(&self.path)
    }

    /// Replaced and removed notes, the newest first.
    pub fn history(&self) -> Result<Vec<Note>> {
        self.notes_in(&self.history_folder()?)
    }

    fn notes_in(&self, folder: &Path) -> Result<Vec<Note>> {
        let files = file::list_of(folder, "md")?.into_iter().filter(|path| file::is_inside(path, &self.path));
        let mut notes: Vec<Note> =
            files.filter_map(|path| Note::read(&path).ok()).filter(|note| note.document.is_note()).collect();
        notes.sort_by_key(|note| Reverse(note.time()));
        Ok(notes)
    }

    fn history_folder(&self) -> Result<PathBuf> {
        let history = self.path.join(".history");
        ensure!(file::is_inside(&history, &self.path), say::history_leads_outside(&history));
        Ok(history)
    }

    /// Stores a note as `stem.md`, or as `stem-2.md` and so on if `may_replace` refuses the note
    /// that has the name. `compose` is given the path, which the note itself mentions.
    pub fn store(
        &self,
        stem: &str,
        may_replace: impl Fn(&Note) -> bool,
        compose: impl FnOnce(&Path) -> String,
    ) -> Result<Note> {
        file::ordinary_dir(&self.path)?;
        let _lock = lock::hold(&self.path)?;
        let is_free = |path: &PathBuf| match path.symlink_metadata() {
            Ok(found) => found.is_file() && Note::read(path).is_ok_and(|note| may_replace(&note)),
            Err(_) => true,
        };
        let path = numbered(&self.path, stem).find(is_free).with_context(|| say::too_many_called(stem))?;
        let text = compose(&path);
        ensure!(text.len() as u64 <= MOST_NOTE, say::too_large(MOST_NOTE / MIB));
        self.archive(&path)?;
        file::replace(&path, text.as_bytes(), PRIVATE)?;
        Note::read(&path)
    }

    /// Moves a note to the history, and returns the name under which it can be restored.
    pub fn remove(&self, note: &Note) -> Result<String> {
        ensure!(note.path.parent() == Some(&self.path), say::not_in_folder(&note.path, &self.path));
        let _lock = lock::hold(&self.path)?;
        let kept = self.archive(&note.path)?;
        file::remove(&note.path)?;
        Ok(kept.as_deref().map(file::stem).unwrap_or_default())
    }

    /// Brings back a note from the history, by its name there or the newest of a slug.
    pub fn restore(&self, name: &str) -> Result<Note> {
        let original = |note: &Note| {
            note.name().rsplit_once('@').map_or_else(|| note.name(), |(stem, _)| stem.to_owned())
        };
        let found = self
            .history()?
            .into_iter()
            .find(|note| [note.name(), original(note), note.slug()].iter().any(|known| known == name));
        let note = found.with_context(|| say::none_in_history(name))?;
        self.store(&original(&note), |_| true, |_| note.document.text.clone())
    }

    fn archive(&self, path: &Path) -> Result<Option<PathBuf>> {
        let Some(bytes) = file::read(path, MOST_NOTE)? else { return Ok(None) };
        let history = self.history_folder()?;
        file::ordinary_dir(&history)?;
        let stem = format!("{}@{}", file::stem(path), Local::now().format("%Y%m%d-%H%M%S"));
        let kept = numbered(&history, &stem)
            .find(|path| path.symlink_metadata().is_err())
            .with_context(|| say::too_many_called(&stem))?;
        file::replace(&kept, &bytes, PRIVATE)?;
        Ok(Some(kept))
    }
}

fn numbered(folder: &Path, stem: &str) -> impl Iterator<Item = PathBuf> {
    (1..10_000)
        .map(move |nth| folder.join(if nth == 1 { format!("{stem}.md") } else { format!("{stem}-{nth}.md") }))
}
