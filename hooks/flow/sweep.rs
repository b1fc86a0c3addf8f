//! Records a session's child panes, and closes the finished ones.

use super::Workplace;
use super::launch::order_file;
use crate::host::{env, process, registry};
use crate::ledger::{Ledger, State};
use crate::mux::{self, Foreground, Live};
use crate::panes::{self, Child, Edit, Owner, PaneLedger, Row};
use crate::rules::ids::SessionId;
use crate::rules::role::Seat;
use crate::rules::sweep::{Facts, Occupant, Status, Suggestion, Verdict, judge};
use crate::rules::turn::Activity;
use crate::text::shell_word;
use anyhow::{Context, Result, ensure};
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

/// There is never a global ledger: one session's sweep must not see another's children by default.
pub fn ledgers(place: &Workplace, state: &State) -> Result<Vec<PaneLedger>> {
    let ledgers = panes::ledgers(&place.paths, place.session.as_ref(), state, None);
    ensure!(
        !ledgers.is_empty(),
        "there is no pane ledger here; run this inside Claude Code, or set HERDR_LEDGER or OFFICE_STATE_DIR"
    );
    Ok(ledgers)
}

pub fn record(place: &Workplace, child: &Child) -> Result<Row> {
    let state = place.state()?;
    let owner =
        Owner { session: place.session.clone(), pane: place.own_pane(&state).ok().map(|live| live.pane) };
    ledgers(place, &state)?[0].add(child, &owner)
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
    is_owner
        && !row.is_closed()
        && identity.server.is_none_or(|server| server.kind() == own.pane.place.server.kind())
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
    let edit = |edit: &dyn Fn(&mut Row) -> Edit| {
        ledger.rewrite(|other| Ok(if other.is_same(&row) { edit(other) } else { Edit::Keep }), None)
    };
    let (status, verdict, session) = match &live {
        None => (Status::Gone, Verdict::Leave("the pane is gone"), None),
        Some(live) => {
            let seen = Seen::in_pane(place, &row, live);
            let occupant = seen.occupant(place, &row, live);
            let facts = Facts {
                is_callers_pane: live.pane.terminal == own.pane.terminal,
                is_last_of_workspace: multiplexer.panes_in(&live.workspace)? <= 1,
                occupant,
                suggestion: row.suggestion(),
                unfinished: seen.unfinished(&row),
            };
            let status = match occupant {
                Occupant::Child(status) => status,
                Occupant::Exited => Status::Done,
                Occupant::Stranger(_) => Status::Unknown,
            };
            let verdict = Some(judge(&facts)).filter(|&verdict| {
                verdict != Verdict::Close || !multiplexer.has_unsent_text(&live.pane.place.pane)
            });
            (
                status,
                verdict.unwrap_or(Verdict::Leave("the user is typing in it")),
                seen.session.map(|session| (session, seen.state.client.project)),
            )
        }
    };
    match (verdict, live) {
        (Verdict::Close, Some(live)) => {
            if !report.dry_run {
                multiplexer.close(&live.pane.place.pane)?;
                edit(&|_| Edit::Drop)?;
            }
            let folder = session
                .as_ref()
                .and_then(|(_, project)| project.as_ref())
                .map(|path| path.to_string_lossy().into_owned())
                .or(row.text("worktree"));
            let session_id = session.map(|(session, _)| session.to_string());
            let resumes =
                session_id.as_ref().filter(|_| row.text("kind").is_none_or(|kind| kind == "claude"));
            let resume = resumes.map(|session| {
                format!(
                    "{}claude --resume {session}",
                    folder.map(|folder| format!("cd {} && ", shell_word(&folder))).unwrap_or_default()
                )
            });
            report.closed.push(Closed { pane: row.pane(), agent: row.text("agent"), session_id, resume });
            return Ok(());
        }
        (Verdict::Leave(why), _) => report.left.push(kept(&row, status, why.into())),
        _ => report.kept_open_with_suggestions.push(kept(
            &row,
            status,
            format!("it asked to be kept; to compact it, type /compact in pane {}", row.pane()),
        )),
    }
    if status != row.status() && !report.dry_run {
        edit(&|current| {
            let is_unchanged = current.status() == row.status();
            current.set("status", status);
            if is_unchanged { Edit::Changed } else { Edit::Keep }
        })?;
    }
    Ok(())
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
        let depth = |pid| process::lineage(pid).into_iter().position(|above| Some(above) == live.root);
        let sitting = registry::live_sittings(&place.paths)
            .into_iter()
            .filter_map(|(session, client)| Some((depth(client.pid)?, session, client.pid)))
            .min_by_key(|(depth, ..)| *depth);
        let named = live.agent.as_ref().and_then(|agent| agent.session.as_ref()?.parse().ok());
        let client = sitting.as_ref().map(|(.., pid)| *pid);
        let session = named.or(sitting.map(|(_, session, _)| session)).or_else(|| row.get("session_id"));
        let state = session
            .as_ref()
            .and_then(|session| Ledger::of(&place.paths, session).read().ok())
            .unwrap_or_default();
        Self { session, state, client }
    }

    fn occupant(&self, place: &Workplace, row: &Row, live: &Live) -> Occupant {
        let identity = row.identity();
        let predates_server =
            row.spawned_at().zip(live.server_started).is_some_and(|(spawned, started)| spawned < started);
        if identity.terminal.map_or(predates_server, |terminal| terminal != live.pane.terminal) {
            return Occupant::Stranger("its id now names another terminal");
        }
        let recorded = row.text("session_id");
        if recorded.zip(self.session.as_ref()).is_some_and(|(recorded, now)| {
            recorded != now.as_str()
                && !recorded.parse().is_ok_and(|earlier| self.state.heritage.descends_from(&earlier))
        }) {
            return Occupant::Stranger("another session is in it now");
        }
        let kind = row.text("kind").unwrap_or_else(|| "claude".into());
        if let Some(agent) = &live.agent {
            return if agent.kind == kind || row.text("kind").is_none() {
                Occupant::Child(agent.status)
            } else {
                Occupant::Stranger("another kind of agent is in it now")
            };
        }
        if identity.token.is_some_and(|token| order_file(&place.paths.launches(), &token).exists()) {
            return Occupant::Child(Status::Working);
        }
        // A script's shell is in the foreground while its commands run.
        let is_running_a_script =
            || live.server_started.is_some() && live.root.is_some_and(process::has_children);
        let is_the_childs = |program: &String| *program == kind || identity.program.as_ref() == Some(program);
        match &live.program {
            Foreground::Unknown => Occupant::Child(Status::Unknown),
            // herdr would have named an agent; one that it has not detected yet is left alone.
            Foreground::Program(_) if live.server_started.is_none() => {
                Occupant::Stranger("another command is in its foreground")
            }
            _ if self.client.is_some() => Occupant::Child(self.status(place, row)),
            Foreground::Nothing if !is_running_a_script() => Occupant::Exited,
            Foreground::Nothing => Occupant::Child(self.status(place, row)),
            Foreground::Program(program) if is_the_childs(program) => {
                Occupant::Child(self.status(place, row))
            }
            Foreground::Program(_) => Occupant::Stranger("another command is in its foreground"),
        }
    }

    /// tmux knows no agents, so the child's own ledger says, or else its own report.
    fn status(&self, place: &Workplace, row: &Row) -> Status {
        if self.state.last_event.is_none() {
            return row.status();
        }
        let registered =
            self.client.and_then(|pid| registry::registered(&place.paths, pid)).map(|client| client.status);
        let has_exited = self.state.client.process.is_some_and(|client| !process::is_alive(client));
        match (self.state.turn.activity, registered.as_deref()) {
            (_, Some("waiting")) => Status::Blocked,
            (Activity::Ended, _) => Status::Unknown,
            _ if has_exited => Status::Unknown,
            (Activity::Working, _) => Status::Working,
            (Activity::Idle | Activity::Asking | Activity::Failed, _) => Status::Done,
            (Activity::Fresh | Activity::Interrupted, _) => Status::Idle,
        }
    }

    fn unfinished(&self, row: &Row) -> Option<&'static str> {
        let is_sender = self.state.seat().role.is_sender()
            || row.text("agent").is_some_and(|name| Seat::from_name(&name).role.is_sender());
        let reasons = [
            (is_sender, "it is a team's sender, which waits for messages between turns"),
            (self.state.turn.activity == Activity::Asking, "its last reply asks the user a question"),
            (self.state.turn.activity == Activity::Failed, "its last turn ended in an API error"),
            (!self.state.turn.jobs.is_empty(), "it has background work"),
            (self.state.inbox.open().next().is_some(), "it has open items"),
        ];
        reasons.into_iter().find_map(|(holds, why)| holds.then_some(why))
    }
}
