//! The commands on notes.

use super::out::{self, Out, table};
use super::text_or_stdin;
use crate::flow::resume::Take;
use crate::flow::save::{Request, Saved};
use crate::flow::{self, Workplace};
use crate::host::file::{self, MIB};
use crate::note::{Document, Note, Status};
use crate::rules::ids::{SessionId, Slug};
use crate::text::{one_line, shell_word};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::path::PathBuf;

/// The client shows the model this much of a command's output.
const MOST_OUTPUT: usize = 29_000;

#[derive(Debug, clap::Args)]
pub struct Save {
    /// The note's name; by default the one given to `draft`, else from the branch
    slug: Option<Slug>,
    /// A file in the project or the drafts folder, or - for stdin; by default, this session's draft
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// in-progress, blocked or done; by default, what the draft says
    #[arg(long)]
    status: Option<Status>,
    /// The OpenSpec change that the next session applies
    #[arg(long, value_name = "ID")]
    openspec: Option<Slug>,
}

pub fn draft(place: &Workplace, slug: Option<Slug>, out: &Out) -> Result<()> {
    let brief = flow::draft::draft(place, slug)?;
    out.report(&json!({"path": brief.path, "text": brief.text}), || brief.text.clone())
}

pub fn save(place: &Workplace, arguments: Save, out: &Out) -> Result<()> {
    let source = arguments.from.unwrap_or_else(|| place.draft_file());
    let text = if source.as_os_str() == "-" {
        text_or_stdin("-".into())?
    } else {
        let folders = [place.project.clone(), place.paths.drafts(), place.shelf()?.folder];
        ensure!(
            folders.iter().any(|folder| file::is_inside(&source, folder)),
            "{} is outside the project and the drafts folder; write the note to {}, or give it on stdin \
             with --from -",
            source.display(),
            place.draft_file().display()
        );
        file::read_text(&source, MIB)?.with_context(|| {
            format!("there is no draft at {}; run `handoff draft` and write the note there", source.display())
        })?
    };
    let request = Request {
        slug: arguments.slug,
        status: arguments.status,
        openspec: arguments.openspec,
        machine_made: false,
    };
    let saved = flow::save::save(place, &Document::parse(text), request).with_context(|| {
        if source.as_os_str() == "-" { "stdin".into() } else { source.display().to_string() }
    })?;
    if source == place.draft_file() {
        file::remove(&source)?;
    }
    report_saved(&saved, out)
}

fn report_saved(saved: &Saved, out: &Out) -> Result<()> {
    out::warn_of(&saved.warnings);
    let value = json!({
        "path": saved.note.path,
        "prompt": saved.prompt,
        "warnings": saved.warnings,
        "path_item": saved.path_item.as_ref().map(|(to, message)| json!({"to": to, "message": message})),
    });
    let mut parts = vec![format!("Saved {}", saved.note.path.display())];
    if let Some((to, message)) = &saved.path_item {
        parts.push(format!("Send {to} this path item (after any hold), and end your turn:\n{message}"));
    }
    parts.push(format!("The next session's prompt, which `handoff start` uses:\n{}", saved.prompt));
    out.report(&value, || parts.join("\n\n"))
}

fn summary(note: &Note) -> Value {
    let mut value = json!(note.document.front);
    (value["name"], value["slug"], value["path"], value["goal"]) =
        (json!(note.name()), json!(note.slug()), json!(note.path), json!(note.document.goal()));
    value
}

pub fn list(place: &Workplace, all: bool, out: &Out) -> Result<()> {
    let shelf = place.shelf()?;
    let mut notes = shelf.notes()?;
    if all {
        notes.extend(shelf.history()?);
    }
    let row = |note: &Note| {
        let front = &note.document.front;
        [
            note.name(),
            front.status.name().into(),
            out::local_time(note.time().0),
            one_line(front.branch.as_deref().unwrap_or("-"), 30),
            one_line(note.document.goal(), 60),
        ]
    };
    out.styled(&notes.iter().map(summary).collect::<Vec<_>>(), || match notes.is_empty() {
        true => crate::text::printable(&format!("No notes in {}.", shelf.folder.display())),
        false => table(["NOTE", "STATUS", "WRITTEN", "BRANCH", "GOAL"], notes.iter().map(row)),
    })
}

fn named_or_default(place: &Workplace, reference: Option<&str>) -> Result<Note> {
    reference.map_or_else(|| place.default_note(), |reference| place.note(reference))
}

pub fn show(place: &Workplace, reference: Option<&str>, out: &Out) -> Result<()> {
    let newest =
        |error| place.shelf()?.notes()?.into_iter().next().filter(|_| reference.is_none()).ok_or(error);
    let note = named_or_default(place, reference).or_else(newest)?;
    let mut value = summary(&note);
    value["text"] = json!(note.document.text);
    out.report(&value, || note.document.text.clone())
}

pub fn remove(place: &Workplace, reference: &str, out: &Out) -> Result<()> {
    let note = place.note(reference)?;
    let kept = place.shelf()?.remove(&note)?;
    out.report(&json!({"path": note.path, "kept_as": kept}), || {
        format!("Removed {}. `handoff restore {}` brings it back.", note.path.display(), shell_word(&kept))
    })
}

pub fn restore(place: &Workplace, name: &str, out: &Out) -> Result<()> {
    let note = place.shelf()?.restore(name)?;
    out.report(&summary(&note), || format!("Restored {}", note.path.display()))
}

pub fn resume(place: &Workplace, reference: Option<&str>, take: bool, out: &Out) -> Result<()> {
    let own_last = place.state()?.succession.notes.pop().filter(|_| take && reference.is_none());
    let given =
        own_last.map_or_else(|| named_or_default(place, reference), |saved| Note::read(&saved.path))?;
    let resumed = flow::resume::resume_newest(place, given, if take { Take::Always } else { Take::IfFree })?;
    let full = resumed.full();
    let mut value = summary(&resumed.note);
    (value["text"], value["remarks"], value["repository"], value["open_items"]) =
        (json!(full), json!(resumed.remarks), json!(resumed.drift), json!(resumed.open_items));
    out.report(&value, || {
        let notice = format!(
            "This is long. If it reaches you cut, read {} with the Read tool, and see `handoff item list` \
             and `git log`.\n",
            resumed.note.path.display()
        );
        if full.len() > MOST_OUTPUT { notice + &full } else { full }
    })
}

pub fn rescue(place: &Workplace, session: Option<SessionId>, out: &Out) -> Result<()> {
    report_saved(&flow::rescue::rescue(place, session)?, out)
}
