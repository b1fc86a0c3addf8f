//! Starts a session's child panes, and keeps their rows.

use super::Workplace;
use super::launch::{self, Order};
use crate::host::paths::{self, Paths};
use crate::host::{env, registry};
use crate::ledger::State;
use crate::mux::{self, Live};
use crate::panes::{self, Child, Edit, Identity, Owner, PaneLedger, Row};
use crate::rules::client::{Place, Server};
use crate::rules::sweep::{Foreground, Status, Suggestion};
use anyhow::{Context, Result, bail, ensure};
use chrono::Utc;
use std::path::PathBuf;

const SELF_REPORT: &str = "When you have finished and need nothing from the user, run `handoff pane update \
                           --suggestion closeable`, so that this pane can be closed. Say `reusable` instead \
                           if your context is worth keeping.";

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
    ledgers(place, &state)?[0].add(child, &owner(place, &state))
}

/// The caller, as its children's rows name it. While the multiplexer cannot be asked, the
/// environment's word is taken for its pane, or the rows would have no owner for good.
pub fn owner(place: &Workplace, state: &State) -> Owner {
    if let Ok(own) = place.own_pane(state) {
        return owner_in(place, own);
    }
    let is_unreadable = |claimed: &Place| {
        !claimed.pane.is_empty() && mux::connect(&claimed.server).inspect(&claimed.pane).is_err()
    };
    Owner {
        session: place.session.clone(),
        pane: env::places().into_iter().find(is_unreadable).map(|claimed| claimed.pane),
        terminal: None,
    }
}

fn owner_in(place: &Workplace, Live { pane, .. }: Live) -> Owner {
    Owner { session: place.session.clone(), pane: Some(pane.place.pane), terminal: Some(pane.terminal) }
}

/// The caller's own place in the multiplexer that has ids like `pane`.
fn place_with(pane: &str) -> Option<Place> {
    env::places()
        .into_iter()
        .find(|place| pane.starts_with('%') == matches!(place.server, Server::Tmux { .. }))
}

/// A child as the multiplexer shows its pane now, and a warning if it does not.
pub fn observe(paths: &Paths, pane: &str) -> (Child, Option<String>) {
    let unseen = Child { pane: pane.into(), ..Child::default() };
    let place = place_with(pane).context("the caller is not in the multiplexer that has such ids");
    match place.and_then(|place| mux::connect(&place.server).inspect(pane)) {
        Ok(Some(live)) => {
            let mut child = Child::in_pane(&live.pane);
            let sitting = live.root.and_then(|root| registry::sitting_under(paths, root));
            child.session = live
                .agent
                .and_then(|agent| agent.session)
                .or(sitting.map(|(session, _)| session.to_string()));
            if let Foreground::Program(program) = live.program {
                child.identity.program = Some(program);
            }
            (child, None)
        }
        Ok(None) => {
            let identity = Identity { was_absent: true, ..Identity::default() };
            (
                Child { identity, ..unseen },
                Some(format!("there is no pane {pane} now, so a sweep will never close one of that id")),
            )
        }
        Err(error) => (unseen, Some(format!("pane {pane} could not be looked at: {error:#}"))),
    }
}

/// The fields to change in a row.
#[derive(Debug)]
pub struct Report {
    /// By default, the caller's own.
    pub pane: Option<String>,
    /// `Some(None)` withdraws it.
    pub suggestion: Option<Option<Suggestion>>,
    pub status: Option<Status>,
    pub note: Option<String>,
    pub session: Option<String>,
}

pub fn update(place: &Workplace, report: &Report) -> Result<Row> {
    let own: Vec<String> =
        env::places().into_iter().map(|place| place.pane).filter(|pane| !pane.is_empty()).collect();
    let panes = report.pane.clone().map_or_else(|| own.clone(), |pane| vec![pane]);
    ensure!(!panes.is_empty(), "the caller has no pane of its own; give --pane ID");
    let reporter = place.session.as_ref().filter(|_| panes.iter().all(|pane| own.contains(pane)));
    let is_target = |row: &Row| {
        panes.contains(&row.pane())
            && !row.is_closed()
            && place_with(&row.pane()).is_none_or(|place| row.may_be_on(&place.server))
    };
    let change = |row: &mut Row| {
        if !is_target(row) {
            return Ok(Edit::Keep);
        }
        if reporter.is_some() && row.text("session_id").is_none() {
            row.set("session_id", reporter);
        }
        report.apply(row);
        Ok(Edit::Changed)
    };
    let ledgers = ledgers(place, &place.state()?)?;
    for ledger in ledgers.iter().filter(|ledger| ledger.path.exists()) {
        if ledger.rewrite(change, None)? {
            return ledger.rows()?.into_iter().find(is_target).context("the pane was closed meanwhile");
        }
    }
    bail!(
        "pane {} is not in {}; its owner records it with `handoff pane add`, and a child needs HERDR_LEDGER \
         set to the owner's ledger",
        panes.join(" or "),
        ledgers[0].path.display()
    )
}

impl Report {
    fn apply(&self, row: &mut Row) {
        if let Some(suggestion) = self.suggestion {
            row.set("suggestion", suggestion);
            row.set_identity(Identity { reported_at: Some(Utc::now()), ..row.identity() });
            // Where nothing else tells the child's status, its report says that its work is over.
            if suggestion.is_some() && matches!(row.status(), Status::Working | Status::Unknown) {
                row.set("status", Status::Idle);
            }
        }
        if let Some(status) = self.status {
            row.set("status", status);
        }
        for (key, value) in [("note", &self.note), ("session_id", &self.session)] {
            if value.is_some() {
                row.set(key, value);
            }
        }
    }
}

/// What to run in a new pane.
#[derive(Debug)]
pub enum Program {
    Client { prompt: Option<String>, model: Option<String>, permission_mode: Option<String> },
    Other { name: String, arguments: Vec<String> },
}

pub fn spawn(place: &Workplace, name: String, folder: PathBuf, program: Program) -> Result<Row> {
    let state = place.state()?;
    let ledger = ledgers(place, &state)?.swap_remove(0);
    let own = place.own_pane(&state).context("nothing was started")?;
    let (mut order, kind, session) = match program {
        Program::Other { name, arguments } => {
            let mut order = Order::new(place, &name, &folder)?;
            order.arguments = arguments;
            (order, name.rsplit('/').next().map(str::to_owned), None)
        }
        Program::Client { prompt, model, permission_mode } => {
            let (mut order, session) = (
                Order::new(place, &place.settings.start.program, &folder)?,
                uuid::Uuid::new_v4().to_string(),
            );
            let mode = permission_mode.or(state.client.permission_mode);
            let flags = [
                ("--session-id", Some(session.as_str())),
                ("-n", Some(&name)),
                ("--model", model.as_deref()),
                ("--permission-mode", mode.as_deref()),
            ];
            order.arguments = launch::client_arguments(
                &flags,
                &place.settings.start.args,
                prompt.map(|prompt| format!("{prompt}\n\n{SELF_REPORT}")),
            );
            (order, None, Some(session))
        }
    };
    let search_path =
        format!("{}:{}", paths::executables_folder()?.display(), env::var("PATH").unwrap_or_default());
    order.environment.extend([
        ("HERDR_LEDGER".into(), ledger.path.to_string_lossy().into_owned()),
        ("PATH".into(), search_path),
    ]);
    let token = launch::new_token()?;
    let pane = order.open(place, &token, &own, &name, false)?;
    let mut child =
        Child { agent: Some(name), kind, session, worktree: Some(folder), ..Child::in_pane(&pane) };
    child.identity.token = Some(token);
    ledger.add(&child, &owner_in(place, own)).with_context(|| format!("{pane} is open, but was not recorded"))
}
