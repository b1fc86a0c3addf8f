//! `handoff rescue`: a note for a session that ended without one, from its transcript and ledger.

use super::draft::{relative, users_words};
use super::save::{self, Request, Saved};
use super::{Workplace, takeover};
use crate::ledger::{Ledger, State};
use crate::markdown::{fenced, list, under_headings};
use crate::note::{Document, secrets};
use crate::rules::ids::{SessionId, Slug};
use crate::transcript::digest::Digest;
use anyhow::{Context, Result, ensure};

/// With no session named: the latest of this project that is over and saved nothing.
pub fn rescue(caller: &Workplace, session: Option<SessionId>) -> Result<Saved> {
    let session = session.map_or_else(|| latest_lost(caller), Ok)?;
    let mut place = caller.of_session(&session)?;
    let state = place.state()?;
    let digest = place.digest(&state);
    ensure!(
        digest.is_ok() || state.last_event.is_some(),
        "there is no ledger or transcript of session {session}; `handoff status --all` lists the sessions"
    );
    let unread =
        digest.as_ref().err().map(|error| format!("the note has only what the ledger knows: {error:#}"));
    let digest = digest.unwrap_or_default();
    let is_running = state.client.process.is_some() && takeover::may_be_live(&state);
    ensure!(!is_running || place.inside, "session {session} is still running; use /handoff in it");
    if let Some(folder) =
        digest.folder.clone().filter(|folder| state.client.project.is_none() && folder.is_dir())
    {
        place = Workplace::new(place.paths, folder, place.session, place.inside);
    }
    let slug = Slug::nearest(&format!("rescue-{}", session.as_str().chars().take(8).collect::<String>()));
    let mut saved = save::save(
        &place,
        &Document::parse(text(&place, &digest)),
        Request { slug: Some(slug), machine_made: true, ..Request::default() },
    )?;
    saved.warnings.extend(unread);
    Ok(saved)
}

/// A session that was opened and closed with nothing typed comes last.
fn latest_lost(place: &Workplace) -> Result<SessionId> {
    let is_lost = |state: &State| {
        let is_over = !takeover::may_be_live(state) || state.client.process.is_none();
        is_over && state.client.project.as_ref() == Some(&place.project) && state.succession.notes.is_empty()
    };
    let others = Ledger::all(&place.paths)?
        .into_iter()
        .filter(|ledger| Some(&ledger.session) != place.session.as_ref());
    let lost = others.take(500).filter_map(|ledger| {
        Some((ledger.read().ok().filter(is_lost)?.turn.typed_at.is_none(), ledger.session))
    });
    let (_, session) = lost.min_by_key(|(is_empty, _)| *is_empty).context(
        "no session of this project ended without a note; name one (`handoff status --all` lists them)",
    )?;
    Ok(session)
}

fn text(place: &Workplace, digest: &Digest) -> String {
    // In a fence, nothing that was said can pass for a heading or a placeholder.
    let quoted = |label: &str, text: &str| {
        if text.is_empty() {
            String::new()
        } else {
            format!("{label}\n\n{}\n", fenced(&text.replace('<', "‹")))
        }
    };
    let files = list(
        digest.files.iter().rev().map(|file| format!("`{}`", relative(file, &place.project))),
        40,
        "see `git status`",
    );
    let goal = format!(
        "This note is machine-made: the session ended without one, and no model wrote or checked \
         it.\n\n{}Done when: the user confirms that what they asked for is finished.",
        quoted("The user's words:", &users_words(digest, 6000))
    );
    let next = format!(
        "{}1. Compare `git status` and `git log` with the user's words, and ask what is left.\n2. Use \
         `handoff recall WORDS` for anything that was said.",
        quoted("The session's last reply:", digest.last_reply.as_deref().unwrap_or_default())
    );
    let none = || "none".to_owned();
    let files = if files.is_empty() { none() } else { files };
    secrets::redact(&under_headings([
        ("Goal", goal),
        ("Decisions", none()),
        ("Rejected", none()),
        ("Items", none()),
        ("Files", files),
        ("Next", next),
    ]))
}
