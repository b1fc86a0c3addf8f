//! Where everything is kept.

use super::env;
use anyhow::{Context, Result};
use std::path::PathBuf;

/// Under the home folder, because the client always asks before a Write under any `.claude/`.
pub const DRAFTS: &str = ".local/state/handoff/drafts";

/// Under the project.
pub const NOTES: &str = ".claude/handoffs";

#[derive(Clone, Debug)]
pub struct Paths {
    pub home: PathBuf,
    /// The client's own folder.
    pub config: PathBuf,
}

impl Paths {
    pub fn from_env() -> Result<Self> {
        let home = env::path("HOME").context("HOME is not set; set it to your home folder")?;
        let config = env::path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"));
        Ok(Self { home, config })
    }

    pub fn root(&self) -> PathBuf {
        self.config.join("handoff")
    }

    pub fn bin(&self) -> PathBuf {
        self.root().join("bin")
    }

    pub fn sessions(&self) -> PathBuf {
        self.root().join("sessions")
    }

    /// Which session each running client is in.
    pub fn clients(&self) -> PathBuf {
        self.root().join("clients")
    }

    pub fn launches(&self) -> PathBuf {
        self.root().join("launches")
    }

    pub fn panes(&self) -> PathBuf {
        self.root().join("panes")
    }

    pub fn backups(&self) -> PathBuf {
        self.root().join("backups")
    }

    pub fn faults(&self) -> PathBuf {
        self.root().join("faults.log")
    }

    pub fn older_faults(&self) -> PathBuf {
        self.root().join("faults.log.old")
    }

    pub fn prune_stamp(&self) -> PathBuf {
        self.root().join("pruned")
    }

    /// A path as people write one, which may start with `~/`.
    pub fn expand(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(|| path.into(), |rest| self.home.join(rest))
    }

    pub fn user_settings(&self) -> PathBuf {
        self.root().join("config.toml")
    }

    pub fn client_settings(&self) -> PathBuf {
        self.config.join("settings.json")
    }

    pub fn drafts(&self) -> PathBuf {
        self.home.join(DRAFTS)
    }
}

/// Another of our executables, in the folder of the running one.
pub fn executable(name: &str) -> Result<PathBuf> {
    Ok(executables_folder()?.join(name))
}

pub fn executables_folder() -> Result<PathBuf> {
    let running = std::env::current_exe().context("cannot find the running executable")?;
    let mut folder = running.canonicalize().unwrap_or(running);
    folder.pop();
    Ok(folder)
}
