//! `handoff resume`: takes up a note, and says how things have moved since it was written.

use super::{Workplace, takeover};
use crate::host::git::Repository;
use crate::ledger::{Event, State};
use crate::markdown::{bullets, list, under_headings};
use crate::note::{Note, Shelf, compose, decisions, secrets};
use crate::rules::heritage::HeritageEvent;
use crate::rules::items::ItemEvent;
use crate::rules::role::Role;
use crate::text::{one_line, plural, shell_word};
use crate::wire::reply::fit;
use anyhow::{Context, Result};
use std::path::Path;

const MOST_FILES_CHECKED: usize = 100;

#[derive(Debug)]
pub struct Resumed {
    pub note: Note,
    /// Which note this is, and what became of the takeover.
    pub remarks: Vec<String>,
    pub drift: Vec<String>,
    pub open_items: Vec<String>,
    /// The items that the note lacks or has out of date, in full.
    late_items: String,
    duties: Vec<String>,
}

/// The note that `resume` means when none is named.
pub fn default_note(place: &Workplace) -> Result<Note> {
    let state = place.state()?;
    if let Some(Ok(note)) = state.heritage.note.as_deref().map(Note::read) {
        return Ok(note);
    }
    let (shelf, seat) = (place.shelf()?, state.seat());
    let branch = place.repository().and_then(|repository| repository.branch());
    let fit = |note: &Note| {
        (
            note.role() != seat.role,
            seat.role != Role::Solo && note.slug() != seat.slug,
            note.document.front.branch != branch,
        )
    };
    shelf.notes()?.into_iter().min_by_key(fit).with_context(|| {
        format!(
            "there is no note in {}; `handoff rescue` writes one for a session that left none",
            shelf.folder.display()
        )
    })
}

/// As [`resume`], with a later note in place of `given` if there is one.
pub fn resume_newest(place: &Workplace, given: Note, force: bool) -> Result<Resumed> {
    let (note, remark) = newest(place, given);
    let mut resumed = resume(place, note, force)?;
    resumed.remarks.splice(..0, remark);
    Ok(resumed)
}

/// A later note of the same role and slug that was saved here, or else `given`; and what to say.
fn newest(place: &Workplace, given: Note) -> (Note, Option<String>) {
    let shelf = Shelf { folder: given.path.parent().unwrap_or(&given.path).to_owned() };
    let is_later = |note: &Note| {
        note.role() == given.role()
            && note.slug() == given.slug()
            && note.time() > given.time()
            && !is_a_rival(place, note, &given)
    };
    match shelf
        .notes()
        .map(|notes| notes.into_iter().find(|note| is_later(note) && place.author(note).is_some()))
    {
        Ok(None) => (given, None),
        Ok(Some(later)) => {
            let remark = format!(
                "A newer note of the same role and slug was saved here, so {} is used in place of {}.",
                later.path.display(),
                given.path.display()
            );
            (later, Some(remark))
        }
        Err(error) => {
            (given, Some(format!("There may be a newer note, but the given one is used: {error:#}.")))
        }
    }
}

/// Two solo sessions on one branch share a default slug, and not their work.
fn is_a_rival(place: &Workplace, later: &Note, given: &Note) -> bool {
    let Some(((later, state), earlier)) = place.author(later).zip(given.document.front.session.as_ref())
    else {
        return false;
    };
    given.role() == Role::Solo && &later.session != earlier && !state.heritage.descends_from(earlier)
}

/// `force` takes the work even from a running session that has already taken it over.
pub fn resume(place: &Workplace, note: Note, force: bool) -> Result<Resumed> {
    let mut remarks: Vec<String> = note
        .document
        .front
        .unreadable
        .iter()
        .map(|(line, reason)| format!("Line {line} of the note could not be read: {reason}."))
        .collect();
    if let Ok(own) = place.ledger() {
        remarks.extend(take(place, &note, force)?);
        takeover::collect(place, &own.read()?, usize::MAX)?;
        let decisions = decisions::standing(&note.document);
        own.update(|journal| {
            // A session's own note gives it nothing, and a second reading must not undo a retirement.
            let is_own = note.document.front.session.as_ref() == Some(&own.session);
            let is_new =
                journal.heritage.note.as_ref() != Some(&note.path) || journal.succession.notes.is_empty();
            if !is_own && is_new {
                journal.push(Event::Heritage(HeritageEvent::Resumed {
                    note: note.path.clone(),
                    decisions: decisions.clone(),
                }));
            }
            if journal.inbox.outstanding().any(|entry| entry.unannounced) {
                journal.push(Event::Item(ItemEvent::Announced));
            }
            Ok(())
        })?;
    }
    let state = place.state()?;
    let rendered = state.inbox.open().map(|entry| secrets::redact(&compose::item(entry)));
    let late_items: Vec<String> =
        rendered.filter(|item| !note.document.text.contains(item.trim_end())).collect();
    Ok(Resumed {
        drift: drift(place, &note),
        open_items: state.inbox.open().map(|entry| entry.item.id.clone()).collect(),
        late_items: late_items.join("\n"),
        duties: duties(&state, &note),
        remarks,
        note,
    })
}

fn take(place: &Workplace, note: &Note, force: bool) -> Result<Option<String>> {
    let Some((author, _)) = place.author(note) else { return Ok(None) };
    let (owner, state) = takeover::owner(&place.paths, &author)?;
    if Some(&owner.session) == place.session.as_ref() {
        // A takeover that was cut short is finished here.
        if owner.session != author.session && !state.heritage.descends_from(&author.session) {
            takeover::adopt(place, &author)?;
        }
        return Ok(None);
    }
    if owner.session != author.session && takeover::may_be_live(&state) && !force {
        return Ok(Some(format!(
            "Session {} has already taken over this work and may be running, so its items stay there. Tell the user; `handoff resume --take` takes them.",
            owner.session
        )));
    }
    takeover::take_over(place, &owner)?;
    Ok(None)
}

fn duties(state: &State, note: &Note) -> Vec<String> {
    let unshown: Vec<&str> = state.inbox.unshown().map(|entry| entry.item.id.as_str()).collect();
    let mut duties = vec![format!("Give the note's path: {}", note.path.display())];
    duties.extend((!unshown.is_empty()).then(|| {
        format!(
            "Show the user these items, which were answered without them, by id and answer: {}.",
            unshown.join(", ")
        )
    }));
    duties.extend(
        note.document
            .section_text("Team")
            .contains("Failed handoff")
            .then(|| "Tell the user of each failed handoff under Team.".to_owned()),
    );
    duties.extend(
        (!state.team.holders.is_empty()).then(|| format!("Say who was holding. {}", release_reminder(state))),
    );
    duties.extend(
        state
            .seat()
            .role
            .is_sender()
            .then(|| format!("Your next item id is {}-{}.", state.sender_name(), state.team.sent + 1)),
    );
    duties.extend(state.team.held.then(|| {
        "The operator's `Hold:` still stands: keep your items until `Ready:` or `Hold ended:`.".to_owned()
    }));
    duties
}

/// A successor says `Ready:`; an operator whose own handoff ended says `Hold ended:`.
pub fn release_reminder(state: &State) -> String {
    if state.team.gave_the_hold {
        return format!(
            "The handoff is off, so send a message that starts `Hold ended:` to each of: {}.",
            state.team.describe_holders()
        );
    }
    format!(
        "Send a message that starts `Ready:`, with your own ref from ListAgents and the last item id that you have, to each of: {}.",
        state.team.describe_holders()
    )
}

/// How the repository differs from what the note recorded.
fn drift(place: &Workplace, note: &Note) -> Vec<String> {
    let front = &note.document.front;
    let Some(own) = place.repository() else {
        return ["This folder is not a git repository.".to_owned()]
            .into_iter()
            .chain(gone_files(note, &place.project, None))
            .collect();
    };
    let worktree = front.worktree.as_deref().and_then(|folder| own.sibling(Path::new(folder)));
    let mut lines: Vec<String> = worktree
        .iter()
        .map(|worktree| format!("The work is in the worktree {}.", worktree.root.display()))
        .collect();
    let repository = worktree.unwrap_or(own);
    let (branch, head) = (repository.branch(), repository.head());
    if branch != front.branch && (front.branch.is_some() || front.head.is_some()) {
        let name = |branch: &Option<String>| {
            branch.as_deref().map_or_else(|| "a detached HEAD".to_owned(), |name| one_line(name, 200))
        };
        lines.push(format!(
            "The branch is now {}; the note was written on {}.",
            name(&branch),
            name(&front.branch)
        ));
    }
    match (front.head.as_deref(), head) {
        (_, None) => lines.push("The repository has no commit yet.".into()),
        (None, Some(head)) => lines.push(format!("HEAD is {head}; the note recorded no commit.")),
        (Some(noted), Some(head)) => match repository.divergence(noted) {
            None => lines.push(format!(
                "HEAD is {head}; the note's commit, {}, is not in this repository.",
                one_line(noted, 60)
            )),
            Some((since, lost)) => {
                let commits = list(since.iter().map(|commit| one_line(commit, 100)), 10, "see `git log`");
                lines.push(if since.is_empty() {
                    format!("No commits since the note; HEAD is {head}.")
                } else {
                    format!("{} since the note:\n{commits}", plural(since.len(), "commit"))
                });
                lines.extend((lost > 0).then(|| format!("HEAD lacks {} that the note's commit, {noted}, had: history was rewritten, or this is another branch.", plural(lost, "commit"))));
            }
        },
    }
    lines.extend(
        Some(repository.uncommitted().len())
            .filter(|&count| count > 0)
            .map(|count| format!("{} uncommitted now.", plural(count, "path"))),
    );
    let base = if front.worktree.is_some() { &repository.root } else { &place.project };
    lines.extend(gone_files(note, base, Some(&repository)));
    lines
}

/// The paths under Files that are not there. Only those inside the project are looked for.
fn gone_files(note: &Note, base: &Path, repository: Option<&Repository>) -> Option<String> {
    let named = note.document.section_text("Files").lines().filter_map(|line| {
        let entry = line.trim_start_matches(['-', '*', '+', ' ']);
        let path = entry
            .strip_prefix('`')
            .map_or_else(|| entry.split([' ', ',']).next(), |quoted| quoted.split('`').next())?;
        Some(path.split(':').next()?.trim_end_matches(['.', '*']))
            .filter(|path| !path.is_empty() && !path.contains(['*', '{', '~']))
    });
    let was_tracked = |path: &str| {
        repository
            .zip(note.document.front.head.as_deref())
            .is_some_and(|(repository, head)| repository.had_file(head, path))
    };
    let is_gone = |path: &&str| {
        let absent = |base: &Path| !base.join(path).exists();
        crate::host::file::is_inside(&base.join(path), base)
            && absent(base)
            && repository.is_none_or(|repository| absent(&repository.root))
            && (path.contains(['/', '.']) || was_tracked(path))
    };
    let gone: Vec<String> =
        named.take(MOST_FILES_CHECKED).filter(is_gone).map(|path| one_line(path, 120)).collect();
    (!gone.is_empty()).then(|| {
        format!("Named in the note and now gone:\n{}", list(gone, 15, "compare Files with the tree"))
    })
}

impl Resumed {
    pub fn full(&self) -> String {
        format!(
            "{}\n{}\n{}{}",
            self.heading(),
            self.note.document.text.trim_end(),
            self.report(),
            self.late()
        )
    }

    /// At most `most` characters. The report is kept before the note, which can be read again.
    pub fn within(&self, most: usize) -> String {
        let full = self.full();
        if fit(&full, most).len() == full.len() {
            return full;
        }
        let path = shell_word(&self.note.path.to_string_lossy());
        let cut = format!(
            "\n[Cut here. Before you go on, read the whole note with the Read tool: {path}. `handoff item show ID` prints any open item.]\n"
        );
        let tail = self.report() + &self.late();
        let tail = fit(&tail, most / 2);
        let room =
            most.saturating_sub([cut.as_str(), tail].iter().map(|text| text.encode_utf16().count()).sum());
        format!("{}{cut}{tail}", fit(&format!("{}\n{}", self.heading(), self.note.document.text), room))
    }

    fn heading(&self) -> String {
        let remarks: String = self.remarks.iter().flat_map(|remark| [remark, "\n"]).collect();
        format!("{remarks}Handoff note: {}\n", self.note.path.display())
    }

    fn report(&self) -> String {
        let had_items = self.note.document.section("Open items").is_some();
        let open = match self.open_items.join(", ") {
            none if none.is_empty() && had_items => "This session has no open item.".into(),
            ids => ids,
        };
        under_headings([
            ("In your first reply", bullets(&self.duties)),
            ("The repository now (where it differs, trust git over the note)", bullets(&self.drift)),
            ("Items open now", open),
        ])
    }

    fn late(&self) -> String {
        under_headings([("Items that came or changed after the save", self.late_items.clone())])
    }
}
