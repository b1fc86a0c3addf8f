//! What is known about the client that runs a session, and where it runs.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::PathBuf;

/// The latest facts that the hooks saw. Recorded whole, and only when one changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Client {
    pub name: Option<String>,
    pub transcript: Option<PathBuf>,
    pub project: Option<PathBuf>,
    pub process: Option<Process>,
    /// What the environment claims; more than one where multiplexers are nested.
    pub places: Vec<Place>,
    pub unattended: bool,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub permission_mode: Option<String>,
    /// The model's window, as the hooks are told it.
    pub window: Option<u64>,
    pub compaction: Compaction,
    /// A pane ledger that the environment names.
    pub pane_ledger: Option<PathBuf>,
}

/// What the client's environment says about compaction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Compaction {
    pub window: Option<u64>,
    pub disabled: bool,
}

/// A process id with its start time, since ids are reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub started: Option<u64>,
}

/// One multiplexer server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Server {
    Tmux { socket: String, pid: Option<u32> },
    Herdr { socket: Option<String> },
}

impl Server {
    pub fn socket(&self) -> Option<&str> {
        match self {
            Self::Tmux { socket, .. } => Some(socket),
            Self::Herdr { socket } => socket.as_deref(),
        }
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Tmux { .. } => "tmux",
            Self::Herdr { .. } => "herdr",
        }
    }
}

/// A pane id as someone claims it. It may be empty, stale or reissued.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub server: Server,
    pub pane: String,
}

/// A pane that the multiplexer confirmed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pane {
    pub place: Place,
    pub tab: String,
    /// Stays through moves, and differs for a reissued id.
    pub terminal: String,
}

impl fmt::Display for Pane {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} pane {} (tab {})", self.place.server.kind(), self.place.pane, self.tab)
    }
}
