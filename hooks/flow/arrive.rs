//! The successor's side of a launch: acknowledge, wait for the old pane to go, take up the note.

use super::{Workplace, resume, takeover};
use crate::host::run::poll;
use crate::host::{env, process, registry};
use crate::ledger::{Event, Ledger, State};
use crate::mux;
use crate::note::{Note, secrets};
use crate::rules::client::Pane;
use crate::rules::heritage::HeritageEvent;
use crate::rules::ids::Token;
use crate::rules::role::{Alias, Role};
use crate::rules::succession::{Close, Launch, Refusal, Step, Successor};
use crate::text::last_lines;
use crate::wire::reply::Reply;
use anyhow::Result;
use std::time::Duration;

const MOST_WAIT: Duration = Duration::from_secs(60);
/// For the old client to exit and free its name, once its pane is closed.
const MOST_EXIT: Duration = Duration::from_secs(3);
const PAUSE: Duration = Duration::from_millis(25);
/// Of the hook's context; the rest is for what else the prompt's hook has to say.
pub const NOTE_ROOM: usize = 8000;

/// The launch that started this session's client, until the session has answered it.
pub struct Summons {
    old: Ledger,
    token: Token,
}

impl Summons {
    pub fn pending(place: &Workplace, state: &State) -> Option<Self> {
        let value = env::var(env::TOKEN).filter(|_| !state.heritage.token_spent && !env::is_unattended())?;
        let (session, token) = value.split_once(':')?;
        let old = Ledger::of(&place.paths, &session.parse().ok()?);
        (Some(&old.session) != place.session.as_ref()).then_some(Self { old, token: token.parse().ok()? })
    }

    fn launch<'a>(&self, old: &'a State) -> Option<&'a Launch> {
        old.succession.launch().filter(|launch| launch.token == self.token)
    }

    /// Gives the session its predecessor's role and plain name, which its own name would misstate.
    pub fn take_identity(&self, place: &Workplace) -> Result<()> {
        let old = self.old.read()?;
        let Some(launch) = self.launch(&old) else { return Ok(()) };
        let alias = old
            .plain_name()
            .zip(launch.name.clone())
            .map(|(plain, temporary)| Alias { plain: plain.into(), temporary });
        place.ledger()?.update(|journal| {
            if let Some(alias) = alias.clone().filter(|_| journal.alias.is_none()) {
                journal.push(Event::Alias(alias));
            }
            if journal.chosen_seat.is_none() && (old.chosen_seat.is_some() || old.seat().role != Role::Solo) {
                journal.push(Event::Role(old.seat()));
            }
            Ok(())
        })
    }

    pub fn answer(&self, place: &Workplace) -> Result<Reply> {
        let own = place.ledger()?;
        self.take_identity(place)?;
        own.push(&Event::Heritage(HeritageEvent::TokenSpent))?;
        let (launch, note) = match self.acknowledge(place) {
            Ok(taken) => taken,
            Err(error) => return self.stand_down(place, &error),
        };
        takeover::adopt(place, &self.old)?;
        let old =
            poll(MOST_WAIT, PAUSE, || self.old.read().ok().filter(|old| !old.succession.is_closing_soon()))
                .map_or_else(|| self.old.read(), Ok)?;
        let leftover = self.leftover(&old, &launch.old_pane);
        if leftover.is_none() {
            poll(MOST_EXIT, PAUSE, || (!old.client.process.is_some_and(process::is_alive)).then_some(()));
        }
        // Again, for what the old session did in its last turn.
        takeover::adopt(place, &self.old)?;
        let resumed = resume::resume(place, note, resume::Take::IfFree)?.within(NOTE_ROOM);
        Ok(Reply { to_model: leftover.into_iter().chain([resumed]).collect(), ..Reply::default() })
    }

    fn acknowledge(&self, place: &Workplace) -> Result<(Launch, Note)> {
        let launch = self.launch(&self.old.read()?).cloned().ok_or(Refusal::NotThisLaunch)?;
        let note = Note::read(&launch.note.path)?;
        let by = Successor { session: place.ledger()?.session, process: place.state()?.client.process };
        self.old.step(&Step::Acknowledged { token: self.token.clone(), hash: note.hash.clone(), by })?;
        Ok((launch, note))
    }

    fn stand_down(&self, place: &Workplace, error: &anyhow::Error) -> Result<Reply> {
        let why = format!("{error:#}");
        self.old.step_if_allowed(&Step::Revoked { token: self.token.clone(), why: why.clone() })?;
        // Its name, and so its role, is not one that it may keep or take.
        place.ledger()?.update(|journal| {
            journal.push(Event::Role(Default::default()));
            if let Some(Alias { temporary, .. }) = journal.alias.clone() {
                journal.push(Event::Alias(Alias { plain: temporary.clone(), temporary }));
            }
            Ok(())
        })?;
        let fact = format!(
            "this session did not take over ({why}), and session {} keeps the work",
            self.old.session
        );
        Ok(Reply {
            to_model: vec![format!(
                "Stand down: {fact}. Do nothing that the note asks, change no file and message nobody. Say \
                 so in one line, and that the user can close this pane."
            )],
            to_user: vec![format!("handoff: {fact}. This pane can be closed.")],
            ..Reply::default()
        })
    }

    /// What to tell the user, if the old pane is not known to be gone.
    fn leftover(&self, old: &State, pane: &Pane) -> Option<String> {
        let why = match &old.succession.close {
            Close::Closed => return None,
            Close::Declined(why) => why,
            _ => "its session had not finished its turn",
        };
        let state = match mux::find(pane) {
            Ok(None) => return None,
            Ok(Some(live)) => {
                let screen =
                    mux::connect(&pane.place.server).screen(&live.pane.place.pane).unwrap_or_default();
                format!(
                    "is still open in {} ({why}). Its last lines:\n{}",
                    live.pane,
                    crate::text::clip(&secrets::redact(&last_lines(&screen, 6)), 600)
                )
            }
            Err(error) => format!("may still be open in {pane}, which cannot be read ({why}; {error:#})."),
        };
        Some(format!(
            "Tell the user once, in your first reply, and close nothing yourself: the old session, {}, \
             {state}",
            self.old.session
        ))
    }
}

/// The name that the session should take at this prompt, if not the one it has.
pub fn wanted_name(place: &Workplace, state: &State) -> Option<Alias> {
    let (plain, now) = (state.plain_name()?, state.client.name.as_deref());
    if state.succession.successor().is_some() {
        return (now == Some(plain))
            .then(|| Alias { plain: plain.into(), temporary: format!("{plain}-retired") });
    }
    let alias = state.alias.clone().filter(|_| now != Some(plain))?;
    let own_pid = state.client.process.map(|client| client.pid);
    let is_registered = registry::live_clients(&place.paths)
        .iter()
        .any(|client| client.name == plain && Some(client.pid) != own_pid);
    let predecessor = state
        .heritage
        .ancestors
        .first()
        .and_then(|ancestor| Ledger::of(&place.paths, &ancestor.session).read().ok());
    let is_kept = predecessor.is_some_and(|old| {
        old.client.name.as_deref() == Some(plain)
            && old.succession.close != Close::Closed
            && old.client.process != state.client.process
            && takeover::may_be_live(&old)
    });
    (!is_registered && !is_kept).then_some(alias)
}
