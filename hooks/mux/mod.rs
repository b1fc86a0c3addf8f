//! tmux and herdr behind one interface, and the proof that a pane is a given client's own.

mod herdr;
mod tmux;

use crate::host::paths::Paths;
use crate::host::{process, registry};
use crate::rules::client::{Pane, Place, Process, Server};
use crate::rules::ids::{SessionId, Token};
use crate::rules::sweep::{Agent, Foreground};
use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use std::path::Path;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(5);
const SHELLS: [&str; 10] = ["sh", "bash", "zsh", "dash", "fish", "ksh", "csh", "tcsh", "nu", "ash"];
/// Tells `handoff launch` where its file is, since a new pane has the server's environment.
pub const LAUNCH_DIR: &str = "HANDOFF_LAUNCH_DIR";

/// A pane as the multiplexer reports it now.
#[derive(Clone, Debug)]
pub struct Live {
    pub pane: Pane,
    /// herdr's workspace, or tmux's session.
    pub workspace: String,
    pub focused: bool,
    /// The process that the pane started with; `None` if it has exited or is not told.
    pub root: Option<u32>,
    /// The program in the foreground, unless it is an idle shell or nothing.
    pub program: Foreground,
    /// Only herdr knows of agents.
    pub agent: Option<Agent>,
    /// No pane of this id was this pane before then.
    pub not_before: Option<DateTime<Utc>>,
}

fn foreground(program: &str) -> Foreground {
    if SHELLS.contains(&program.trim_start_matches('-')) {
        Foreground::Nothing
    } else {
        Foreground::Program(program.to_owned())
    }
}

/// A new tab that runs `handoff launch TOKEN`. No user's text is in that command.
pub struct NewTab<'a> {
    pub beside: &'a Live,
    pub label: &'a str,
    pub folder: &'a Path,
    pub focus: bool,
    pub handoff: &'a Path,
    pub launch_dir: &'a Path,
    pub token: &'a Token,
}

pub trait Multiplexer {
    /// `None` if there is no such pane; an error if that cannot be told.
    fn inspect(&self, pane: &str) -> Result<Option<Live>>;
    fn panes_in(&self, workspace: &str) -> Result<usize>;
    fn open(&self, tab: &NewTab) -> Result<Pane>;
    /// Closes that pane alone, whatever shares its tab.
    fn close(&self, pane: &str) -> Result<()>;
    fn screen(&self, pane: &str) -> Result<String>;
    /// Whether the client's input box holds text that the user has not sent, where that can be told.
    fn has_unsent_text(&self, pane: &str) -> bool;
    /// Keeps the pane, and so its last words, if its program exits. Best effort, as are the next two.
    fn keep_on_exit(&self, pane: &str, keep: bool);
    fn name_agent(&self, pane: &str, name: &str);
    fn notify(&self, pane: &str, message: &str);
}

pub fn connect(server: &Server) -> Box<dyn Multiplexer> {
    match server.clone() {
        Server::Tmux { socket, pid } => Box::new(tmux::Tmux { socket, pid }),
        Server::Herdr { socket } => Box::new(herdr::Herdr { socket }),
    }
}

/// The pane as it is now, wherever it was moved. `None` if it is gone or its id was reissued.
pub fn find(pane: &Pane) -> Result<Option<Live>> {
    Ok(connect(&pane.place.server)
        .inspect(&pane.place.pane)?
        .filter(|live| live.pane.terminal == pane.terminal))
}

/// Who is said to be in a pane.
#[derive(Clone, Copy)]
pub struct Tenant<'a> {
    pub session: Option<&'a SessionId>,
    pub process: Option<Process>,
}

/// The innermost of `places` that really holds `tenant`. An environment only claims a pane: its
/// variables outlive moves and restarts, and leak into editors and nested multiplexers.
pub fn own_pane(paths: &Paths, places: &[Place], tenant: Tenant) -> Result<Live> {
    let lineage = tenant.process.map(|client| process::lineage(client.pid));
    let mut failure = None;
    let mut held = Vec::new();
    for place in places {
        match confirm(place, tenant, lineage.as_deref()) {
            Ok(found) => held.push(found),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    let proven = |(_, depth): &(Live, Option<usize>)| depth.is_some();
    if let Some(error) = failure.filter(|_| !held.iter().any(proven)) {
        return Err(error);
    }
    ensure!(
        held.len() < 2 || held.iter().any(proven),
        "both tmux and herdr claim this session, and neither can be confirmed"
    );
    let (live, depth) = held
        .into_iter()
        .min_by_key(|(_, depth)| depth.unwrap_or(usize::MAX))
        .context("this session is not in tmux or herdr")?;
    let clients = registry::live_sittings(paths);
    let between = lineage.iter().flatten().take(depth.map_or(0, |depth| depth + 1)).skip(1);
    for &pid in between {
        let is_client =
            clients.iter().any(|(_, client)| client.pid == pid) || registry::registered(paths, pid).is_some();
        ensure!(!is_client, "this client runs inside another one, which owns {}", live.pane);
    }
    Ok(live)
}

/// The pane, and how many processes above the tenant its root is, where that can be told.
fn confirm(place: &Place, tenant: Tenant, lineage: Option<&[u32]>) -> Result<(Live, Option<usize>)> {
    let kind = place.server.kind();
    ensure!(!place.pane.is_empty(), "{kind} gave this session no pane id");
    let Some(live) = connect(&place.server).inspect(&place.pane)? else {
        bail!("{kind} has no pane {:?}; the id is stale", place.pane)
    };
    let someone_elses =
        || format!("{} does not hold this session; the id is stale or was reissued", live.pane);
    let named = live
        .agent
        .as_ref()
        .and_then(|agent| agent.session.as_deref())
        .zip(tenant.session)
        .map(|(named, ours)| named == ours.as_str());
    let depth = match (live.root.filter(|&root| process::exists(root)), lineage) {
        (Some(root), Some(lineage)) => {
            Some(lineage.iter().position(|&pid| pid == root).with_context(someone_elses)?)
        }
        _ if named == Some(false) => bail!(someone_elses()),
        _ => None,
    };
    Ok((live, depth))
}
