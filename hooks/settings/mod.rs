//! The user's and the project's settings. A bad entry is reported and keeps its default; the rest
//! of its file still applies.

pub mod client;
mod keys;
mod read;

use crate::host::file::{self, MIB};
use crate::host::{env, paths::Paths};
use crate::rules::gate::Gate;
use crate::rules::policy::Policy;
use std::fmt;
use std::path::{Path, PathBuf};

pub use keys::in_force;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub policy: Policy,
    /// Relative to the project, or absolute.
    pub notes_folder: Option<String>,
    pub start: Start,
    pub closing_steps: Vec<String>,
    pub sweep_on_stop: bool,
    pub gate: Gate,
    pub dispatch_folder: Option<String>,
    /// Where each setting that is not a default came from; a later entry wins.
    pub origins: Vec<(String, String)>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<String>,
    pub timeout: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub file: PathBuf,
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, line {}: {}", self.file.display(), self.line, self.message)
    }
}

/// A cloned repository is untrusted, so a project's file may set less than the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            policy: Policy::default(),
            notes_folder: None,
            start: Start { program: "claude".into(), args: Vec::new(), env: Vec::new(), timeout: 90 },
            closing_steps: Vec::new(),
            sweep_on_stop: false,
            gate: Gate::Off,
            dispatch_folder: None,
            origins: Vec::new(),
            problems: Vec::new(),
        }
    }
}

impl Settings {
    pub fn load(paths: &Paths, project: &Path) -> Self {
        let mut settings = Self::default();
        for (path, scope) in
            [(paths.user_settings(), Scope::User), (project.join(".claude/handoff.toml"), Scope::Project)]
        {
            match file::read_text(&path, MIB) {
                Ok(None) => {}
                // Through a symlink, an error message could quote a file from outside.
                Ok(Some(_)) if scope == Scope::Project && !file::is_inside(&path, project) => {
                    settings.problems.push(Problem {
                        file: path,
                        line: 1,
                        message: "it is a link to a file outside the project; put the file itself there"
                            .into(),
                    });
                }
                Ok(Some(text)) => settings.read(&text, &path, scope),
                Err(error) => settings.problems.push(Problem {
                    file: path,
                    line: 1,
                    message: error.root_cause().to_string(),
                }),
            }
        }
        if env::is_on("HANDOFF_STRICT") {
            settings.gate = Gate::Strict;
            settings.origins.push(("dispatch.gate".into(), "HANDOFF_STRICT".into()));
        }
        settings
    }
}
