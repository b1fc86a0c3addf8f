//! `handoff resume`: takes up a note, and says how things have moved since it was written.

use super::drift::drift;
use super::{Workplace, takeover};
use crate::ledger::{Event, State};
use crate::markdown::{bullets, under_headings};
use crate::note::{INHERITED, Note, Shelf, compose, decisions, secrets};
use crate::rules::heritage::HeritageEvent;
use crate::rules::items::ItemEvent;
use crate::rules::role::Role;
use crate::text::shell_word;
use crate::wire::reply::fit;
use anyhow::Result;

/// Whether to take work that another running session has already taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Take {
    IfFree,
    Always,
}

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

/// As [`resume`], with a later note in place of `given` if there is one.
pub fn resume_newest(place: &Workplace, given: Note, take: Take) -> Result<Resumed> {
    let (note, remark) = newest(place, given);
    let mut resumed = resume(place, note, take)?;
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

pub fn resume(place: &Workplace, note: Note, take: Take) -> Result<Resumed> {
    let mut remarks: Vec<String> = note
        .document
        .front
        .unreadable
        .iter()
        .map(|(line, reason)| format!("Line {line} of the note could not be read: {reason}."))
        .collect();
    if let Ok(own) = place.ledger() {
        remarks.extend(take_work(place, &note, take)?);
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

fn take_work(place: &Workplace, note: &Note, take: Take) -> Result<Option<String>> {
    let Some((author, _)) = place.author(note) else { return Ok(None) };
    let (owner, state) = takeover::owner(&place.paths, &author)?;
    if Some(&owner.session) == place.session.as_ref() {
        // A takeover that was cut short is finished here.
        if owner.session != author.session && !state.heritage.descends_from(&author.session) {
            takeover::adopt(place, &author)?;
        }
        return Ok(None);
    }
    if owner.session != author.session && takeover::may_be_live(&state) && take == Take::IfFree {
        return Ok(Some(format!(
            "Session {} has already taken over this work and may be running, so its items stay there. Tell \
             the user; `handoff resume --take` takes them.",
            owner.session
        )));
    }
    takeover::take_over(place, &owner)?;
    Ok(None)
}

fn duties(state: &State, note: &Note) -> Vec<String> {
    let mut duties = vec![format!("Give the note's path: {}", note.path.display())];
    if !note.document.section_text(INHERITED).is_empty() {
        duties.push(format!("Keep to what stands under {INHERITED}, as to Decisions."));
    }
    let unshown: Vec<&str> = state.inbox.unshown().map(|entry| entry.item.id.as_str()).collect();
    if !unshown.is_empty() {
        duties.push(format!(
            "Show the user these items, which were answered without them, by id and answer: {}.",
            unshown.join(", ")
        ));
    }
    if note.document.section_text("Team").contains(compose::FAILED_HANDOFF) {
        duties.push("Tell the user of each failed handoff under Team.".into());
    }
    if state.owes_release() {
        duties.push(format!("Say who was holding. {}", release_reminder(state)));
    }
    if state.seat().role.is_sender() {
        let next = state.next_item().max(note.document.front.next_item.unwrap_or_default());
        duties.push(format!("Your next item id is {}-{next}.", state.sender_name()));
    }
    if state.team.held {
        duties.push(
            "The operator's `Hold:` still stands: keep your items until `Ready:` or `Hold ended:`.".into(),
        );
    }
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
        "Send a message that starts `Ready:`, with your own ref from ListAgents and the last item id that \
         you have, to each of: {}.",
        state.team.describe_holders()
    )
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
            "\n[Cut here. Before you go on, read the whole note with the Read tool: {path}. `handoff item \
             show ID` prints any open item.]\n"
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
