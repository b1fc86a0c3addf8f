//! Closes the child panes that have finished.

use super::Workplace;
use super::children::ledgers;
use super::launch::order_file;
use crate::host::registry::{self, ClientStatus};
use crate::host::{env, process};
use crate::ledger::{Ledger, State};
use crate::mux::{self, Live};
use crate::panes::{Edit, PaneLedger, Row};
use crate::rules::client::Server;
use crate::rules::ids::SessionId;
use crate::rules::role::{Role, Seat};
use crate::rules::sweep::{
    Detection, Evidence, Facts, Occupant, Status, Suggestion, Verdict, judge, unfinished,
};
use crate::text::shell_word;
use anyhow::{Context, Result};
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub closed: Vec<Closed>,
    pub kept_open_with_suggestions: Vec<Kept>,
    pub left: Vec<Kept>,
    pub failed: Vec<Kept>,
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
pub struct Closed {
    pub pane: String,
    pub agent: Option<String>,
    pub session_id: Option<String>,
    /// The command that brings the session back.
    pub resume: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Kept {
    pub pane_id: String,
    pub agent: Option<String>,
    pub status: Status,
    pub suggestion: Option<Suggestion>,
    pub note: Option<String>,
    pub reason: String,
}

/// Fills `report` as it goes, so that the caller has it even after an error.
pub fn sweep(place: &Workplace, report: &mut Report) -> Result<()> {
    let state = place.state()?;
    for ledger in ledgers(place, &state)? {
        let rows = ledger.rows()?;
        if rows.is_empty() {
            continue;
        }
        let own = place
            .own_pane(&state)
            .context("nothing was closed, because the caller's own pane is not known")?;
        for row in rows.iter().filter(|row| is_candidate(row, &own)) {
            if let Err(error) = visit(place, &ledger, row, &own, report) {
                report.failed.push(kept(row, row.status(), format!("{error:#}")));
            }
        }
    }
    Ok(())
}

fn is_candidate(row: &Row, own: &Live) -> bool {
    // After a move, herdr has a new id for the pane, and the environment still has the old one.
    let is_own_id = |id: String| {
        id == own.pane.place.pane
            || env::places()
                .iter()
                .any(|place| place.pane == id && place.server.kind() == own.pane.place.server.kind())
    };
    let identity = row.identity();
    let is_owner = row.owner_pane().is_some_and(is_own_id)
        && identity.owner_terminal.is_none_or(|terminal| terminal == own.pane.terminal);
    is_owner && !row.is_closed() && row.may_be_on(&own.pane.place.server)
}

fn visit(
    place: &Workplace,
    ledger: &PaneLedger,
    listed: &Row,
    own: &Live,
    report: &mut Report,
) -> Result<()> {
    let multiplexer = mux::connect(&own.pane.place.server);
    let live = multiplexer.inspect(&listed.pane())?;
    // Read afresh: the child may have reported while earlier panes were closing.
    let Some(row) = ledger.rows()?.into_iter().rfind(|row| row.is_same(listed)) else { return Ok(()) };
    let Some(live) = live else {
        report.left.push(kept(&row, Status::Gone, "the pane is gone".into()));
        return if report.dry_run { Ok(()) } else { record_status(ledger, &row, Status::Gone) };
    };
    let seen = Seen::in_pane(place, &row, &live);
    let facts = Facts {
        is_callers_pane: live.pane.terminal == own.pane.terminal,
        is_last_of_workspace: multiplexer.panes_in(&live.workspace)? <= 1,
        occupant: seen.evidence(place, &row, &live).occupant(),
        suggestion: seen.suggestion(&row),
        has_unsent_text: multiplexer.has_unsent_text(&live.pane.place.pane),
        unfinished: unfinished(seen.role(&row), &seen.state.turn, seen.state.inbox.open().count()),
    };
    let status = match facts.occupant {
        Occupant::Child(status) => status,
        Occupant::Exited => Status::Done,
        Occupant::Stranger(_) => Status::Unknown,
    };
    match judge(&facts) {
        Verdict::Close => {
            if !report.dry_run {
                multiplexer.close(&live.pane.place.pane)?;
                ledger
                    .rewrite(|other| Ok(if other.is_same(&row) { Edit::Drop } else { Edit::Keep }), None)?;
            }
            report.closed.push(seen.closed(&row));
            return Ok(());
        }
        Verdict::Leave(why) => report.left.push(kept(&row, status, why.into())),
        Verdict::Suggested => {
            let advice = format!("it asked to be kept; to compact it, type /compact in pane {}", row.pane());
            report.kept_open_with_suggestions.push(kept(&row, status, advice));
        }
    }
    if report.dry_run { Ok(()) } else { record_status(ledger, &row, status) }
}

/// Unless the child has reported since `row` was read.
fn record_status(ledger: &PaneLedger, row: &Row, status: Status) -> Result<()> {
    let update = |current: &mut Row| {
        if !current.is_same(row) || current.status() != row.status() || current.status() == status {
            return Ok(Edit::Keep);
        }
        current.set("status", status);
        Ok(Edit::Changed)
    };
    ledger.rewrite(update, None).map(drop)
}

fn kept(row: &Row, status: Status, reason: String) -> Kept {
    Kept {
        pane_id: row.pane(),
        agent: row.text("agent"),
        status,
        suggestion: row.suggestion(),
        note: row.text("note"),
        reason,
    }
}

/// The session that is in a pane, or that its row says was.
struct Seen {
    session: Option<SessionId>,
    state: State,
    /// A client that is known to be running there.
    client: Option<u32>,
}

impl Seen {
    fn in_pane(place: &Workplace, row: &Row, live: &Live) -> Self {
        let sitting = live.root.and_then(|root| registry::sitting_under(&place.paths, root));
        let named = live.agent.as_ref().and_then(|agent| agent.session.as_ref()?.parse().ok());
        let client = sitting.as_ref().map(|(_, client)| client.pid);
        let session = named.or(sitting.map(|(session, _)| session)).or_else(|| row.get("session_id"));
        let state = session
            .as_ref()
            .and_then(|session| Ledger::of(&place.paths, session).read().ok())
            .unwrap_or_default();
        Self { session, state, client }
    }

    fn evidence(&self, place: &Workplace, row: &Row, live: &Live) -> Evidence {
        let identity = row.identity();
        let is_the_child = row
            .get::<SessionId>("session_id")
            .zip(self.session.as_ref())
            .map(|(recorded, now)| recorded == *now || self.state.heritage.descends_from(&recorded));
        let is_seen_there = is_the_child == Some(true) && (self.client.is_some() || live.agent.is_some());
        // Another tool's row names no terminal, but it cannot be older than its pane.
        let is_too_old = row.spawned_at().zip(live.not_before).is_some_and(|(spawned, made)| spawned < made)
            && !is_seen_there;
        Evidence {
            is_reissued: identity.was_absent
                || identity.terminal.map_or(is_too_old, |terminal| terminal != live.pane.terminal),
            has_another_session: is_the_child == Some(false),
            is_starting: identity
                .token
                .is_some_and(|token| order_file(&place.paths.launches(), &token).exists()),
            kind: row.text("kind"),
            program: identity.program,
            foreground: live.program.clone(),
            detection: match live.pane.place.server {
                Server::Herdr { .. } => Detection::Herdr(live.agent.clone()),
                Server::Tmux { .. } => Detection::Tmux {
                    status: self.status(place, row),
                    has_client: self.client.is_some(),
                    is_occupied: live.root.is_some_and(process::has_children),
                },
            },
        }
    }

    fn status(&self, place: &Workplace, row: &Row) -> Status {
        let registered = self.client.and_then(|pid| registry::registered(&place.paths, pid));
        match self.state.last_event {
            None => row.status(),
            _ if registered.is_some_and(|client| client.status == ClientStatus::Waiting) => Status::Blocked,
            _ if self.state.client.process.is_some_and(|client| !process::is_alive(client)) => {
                Status::Unknown
            }
            _ => Status::of(self.state.turn.activity),
        }
    }

    /// A child that the user has given more work is no longer closeable on its earlier word.
    fn suggestion(&self, row: &Row) -> Option<Suggestion> {
        let is_outdated = row
            .identity()
            .reported_at
            .zip(self.state.turn.typed_at)
            .is_some_and(|(reported, typed)| reported < typed);
        row.suggestion().filter(|&suggestion| suggestion != Suggestion::Closeable || !is_outdated)
    }

    fn role(&self, row: &Row) -> Role {
        let by_name = || Seat::from_name(&row.text("agent").unwrap_or_default()).role;
        Some(self.state.seat().role).filter(|&role| role != Role::Solo).unwrap_or_else(by_name)
    }

    fn closed(&self, row: &Row) -> Closed {
        let folder = self
            .state
            .client
            .project
            .as_ref()
            .map(|path| path.to_string_lossy().into_owned())
            .or(row.text("worktree"));
        let change_folder =
            folder.map(|folder| format!("cd {} && ", shell_word(&folder))).unwrap_or_default();
        let resumable =
            self.session.as_ref().filter(|_| row.text("kind").is_none_or(|kind| kind == "claude"));
        Closed {
            pane: row.pane(),
            agent: row.text("agent"),
            session_id: self.session.as_ref().map(SessionId::to_string),
            resume: resumable.map(|session| format!("{change_folder}claude --resume {session}")),
        }
    }
}
