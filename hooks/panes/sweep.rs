//! Closes the child panes that have finished.

use super::ledger::{Edit, PaneLedger};
use super::ledgers;
use super::row::{Row, Suggestion};
use super::verdict::{self, Evidence, Facts, Found, Verdict};
use crate::harness::ClientStatus;
use crate::launch::request_file;
use crate::mux::{self, AgentStatus, Detection, Foreground, LivePane};
use crate::os::process;
use crate::say::panes as say;
use crate::scope::Scope;
use crate::session::State;
use crate::session::client::PaneAddress;
use crate::session::ids::{PaneId, SessionId};
use crate::session::role::{Role, TeamRole};
use crate::store::clients;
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
    pub pane: PaneId,
    pub agent: Option<String>,
    pub session_id: Option<String>,
    /// The command that brings the session back.
    pub resume: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Kept {
    pub pane_id: PaneId,
    pub agent: Option<String>,
    pub status: AgentStatus,
    pub suggestion: Option<Suggestion>,
    pub note: Option<String>,
    pub reason: String,
}

/// Fills `report` as it goes, so that the caller has it even after an error.
pub fn sweep(scope: &Scope, report: &mut Report) -> Result<()> {
    let state = scope.state()?;
    for ledger in ledgers(scope, &state)? {
        let rows = ledger.rows()?;
        if rows.is_empty() {
            continue;
        }
        let own = scope.own_pane(&state).with_context(say::nothing_closed)?;
        for row in rows.iter().filter(|row| is_candidate(row, &own)) {
            if let Err(error) = visit(scope, &ledger, row, &own, report) {
                report.failed.push(kept(row, row.status(), format!("{error:#}")));
            }
        }
    }
    Ok(())
}

fn is_candidate(row: &Row, own: &LivePane) -> bool {
    // A pane that was moved may have a new id, while the environment and older rows still have the old one.
    let is_own_id = |id: PaneId| {
        let is_claimed =
            |claimed: PaneAddress| claimed.pane == id && claimed.server.kind == own.pane.address.server.kind;
        id == *own.pane.id() || mux::claimed_panes().into_iter().any(is_claimed)
    };
    let identity = row.identity();
    let is_owner = row.owner_pane().is_some_and(is_own_id)
        && identity.owner_terminal.is_none_or(|terminal| terminal == own.pane.terminal);
    is_owner && !row.is_closed() && row.may_be_on(&own.pane.address.server)
}

fn visit(
    scope: &Scope,
    ledger: &PaneLedger,
    listed: &Row,
    own: &LivePane,
    report: &mut Report,
) -> Result<()> {
    let multiplexer = mux::connect(&own.pane.address.server)?;
    let live = multiplexer.inspect(&listed.pane())?;
    // Read afresh: the child may have reported while earlier panes were closing.
    let Some(row) = ledger.rows()?.into_iter().rfind(|row| row.is_same(listed)) else { return Ok(()) };
    let Some(live) = live else {
        report.left.push(kept(&row, AgentStatus::Gone, say::is_gone()));
        return if report.dry_run { Ok(()) } else { record_status(ledger, &row, AgentStatus::Gone) };
    };
    let seen = Seen::in_pane(scope, &row, &live)?;
    let facts = Facts {
        is_callers_pane: live.pane.terminal == own.pane.terminal,
        is_last_of_workspace: multiplexer.panes_in(&live.workspace)? <= 1,
        found: seen.evidence(scope, &row, &live).found(),
        suggestion: seen.suggestion(&row),
        has_unsent_text: scope.has_unsent_text(&live.pane)?,
        unfinished: verdict::unfinished(seen.role(&row), &seen.state),
    };
    let status = match facts.found {
        Found::Child(status) => status,
        Found::Exited => AgentStatus::Done,
        Found::Stranger(_) => AgentStatus::Unknown,
    };
    match verdict::judge(facts) {
        Verdict::Close => {
            if !report.dry_run {
                multiplexer.close(&live.pane.address.pane)?;
                ledger
                    .rewrite(|other| Ok(if other.is_same(&row) { Edit::Drop } else { Edit::Keep }), None)?;
            }
            report.closed.push(seen.closed(scope, &row));
            return Ok(());
        }
        Verdict::Leave(why) => report.left.push(kept(&row, status, why)),
        Verdict::Keep => {
            report.kept_open_with_suggestions.push(kept(&row, status, say::asked_to_be_kept(&row.pane())))
        }
    }
    if report.dry_run { Ok(()) } else { record_status(ledger, &row, status) }
}

/// Writes `status` into the row, unless the child has reported since `row` was read.
fn record_status(ledger: &PaneLedger, row: &Row, status: AgentStatus) -> Result<()> {
    let update = |current: &mut Row| {
        if !current.is_same(row) || current.status() != row.status() || current.status() == status {
            return Ok(Edit::Keep);
        }
        current.set("status", status);
        Ok(Edit::Changed)
    };
    ledger.rewrite(update, None).map(drop)
}

fn kept(row: &Row, status: AgentStatus, reason: String) -> Kept {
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
    fn in_pane(scope: &Scope, row: &Row, live: &LivePane) -> Result<Self> {
        let running = live.root.map_or(Ok(None), |root| clients::running_under(&scope.paths, root))?;
        let client = running.as_ref().map(|client| client.process.pid);
        let detected = live.session().and_then(|session| session.parse().ok());
        let session = detected.or(running.map(|client| client.session)).or_else(|| row.get("session_id"));
        let mut state = State::default();
        if let Some(ledger) = session.as_ref().map(|session| scope.paths.ledger(session)) {
            anyhow::ensure!(
                ledger.unreadable_lines().with_context(say::ledger_unread)? == 0,
                say::ledger_unread()
            );
            state = ledger.read()?;
        }
        Ok(Self { session, state, client })
    }

    fn evidence(&self, scope: &Scope, row: &Row, live: &LivePane) -> Evidence {
        let identity = row.identity();
        let is_the_child = row
            .get::<SessionId>("session_id")
            .zip(self.session.as_ref())
            .map(|(recorded, now)| recorded == *now || self.state.inherited.descends_from(&recorded));
        let has_agent = self.client.is_some() || matches!(live.detection, Detection::Agent { .. });
        let is_seen_there = is_the_child == Some(true) && has_agent;
        // Another tool's row names no terminal. But if it is older than the pane, it was about another pane.
        let is_too_old = row.spawned_at().zip(live.not_before).is_some_and(|(spawned, made)| spawned < made)
            && !is_seen_there;
        let kind = row.text("kind");
        let childs_programs =
            [Some(kind.as_deref().unwrap_or(scope.names().program)), identity.program.as_deref()];
        Evidence {
            is_reissued: identity.was_absent
                || identity.terminal.map_or(is_too_old, |terminal| terminal != live.pane.terminal),
            has_another_session: is_the_child == Some(false),
            is_starting: identity
                .token
                .is_some_and(|token| request_file(&scope.paths.launches(), &token).exists()),
            runs_childs_program: matches!(&live.foreground, Foreground::Program(program) if childs_programs.contains(&Some(program))),
            kind,
            foreground: live.foreground.clone(),
            detection: live.detection.clone(),
            own_status: self.status(scope, row),
            has_client: self.client.is_some(),
            has_processes: live.root.is_some_and(process::has_children),
        }
    }

    fn status(&self, scope: &Scope, row: &Row) -> AgentStatus {
        let listed = self.client.and_then(|pid| scope.harness.listed_client(&scope.paths, pid));
        if self.state.last_event.is_none() {
            row.status()
        } else if listed.is_some_and(|client| client.status == ClientStatus::ShowingDialog) {
            AgentStatus::Blocked
        } else if self.state.client.process.is_some_and(|client| !process::is_alive(client)) {
            AgentStatus::Unknown
        } else {
            verdict::status_of(self.state.turn.activity)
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

    /// A child with no ledger may still be a sender, going by the name in its row.
    fn role(&self, row: &Row) -> Role {
        match self.state.role() {
            Role::Solo => TeamRole::from_name(&row.text("agent").unwrap_or_default()).role,
            role => role,
        }
    }

    fn closed(&self, scope: &Scope, row: &Row) -> Closed {
        let project = self.state.client.project.as_ref().map(|path| path.to_string_lossy().into_owned());
        let change_folder =
            project.or(row.text("worktree")).map(|folder| format!("cd {} && ", shell_word(&folder)));
        let is_a_client = row.text("kind").is_none_or(|kind| kind == scope.names().program);
        let resume = match &self.session {
            Some(session) if is_a_client => {
                Some(change_folder.unwrap_or_default() + &scope.harness.resume_command(session))
            }
            _ => None,
        };
        Closed {
            pane: row.pane(),
            agent: row.text("agent"),
            session_id: self.session.as_ref().map(SessionId::to_string),
            resume,
        }
    }
}
