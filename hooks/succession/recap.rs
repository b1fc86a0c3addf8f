//! What a session is given back after a compaction.

use super::lists::Lists;
use super::save;
use crate::notes::digest::{Digest, Order};
use crate::notes::{carry, secrets};
use crate::say::{self, recovery};
use crate::scope::Scope;
use crate::text::markdown::under_headings;
use anyhow::Result;

/// What the headings and the lines about what was left out may take.
const OVERHEAD: usize = 900;

/// The text keeps within `room` bytes.
pub fn recap(scope: &Scope, room: usize) -> Result<String> {
    let state = scope.state()?;
    let mut lines = vec![recovery::recap_opening()];
    let digest = Digest::on_disk(scope, &state).unwrap_or_else(|error| {
        lines.push(say::draft::transcript_unread(&error));
        Digest::default()
    });
    lines.extend(state.inherited.note.as_deref().map(recovery::took_up));
    lines.extend(state.succession.notes.last().map(|saved| recovery::saved_earlier(&saved.path)));
    lines.extend(state.team.held.then(say::team::hold_still_stands));
    lines.extend((!state.team.holders.is_empty()).then(|| say::team::who_holds(&state.team)));
    lines.extend(state.auto.is_on.then(recovery::auto_on));
    let opening = lines.join("\n") + "\n";

    let mut lists = Lists::within(room.saturating_sub(opening.len() + OVERHEAD));
    let mut carried = carry::with_tasks(&state.inherited, digest.tasks.iter());
    carried.add(save::in_last_save(&state));
    lists.add_carried(&carried, [recovery::loose_ends_heading(), recovery::decisions_heading()]);
    lists.add_open_items(recovery::items_heading(), &state);
    let (lists, room_left) = lists.finish();
    let words = under_headings([(
        say::draft::users_words_heading(),
        digest.users_words(room_left, Order::NewestFirst),
    )]);
    Ok(secrets::redact(&(opening + &words + &lists)))
}
