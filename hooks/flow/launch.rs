//! Starts a program in a new pane. The pane is given only `handoff launch TOKEN`; the arguments
//! and the environment, which can hold keys and any text, travel in a private file that is read once.

use super::Workplace;
use crate::host::file::{self, MIB};
use crate::host::{env, paths, process, run};
use crate::ledger::Ledger;
use crate::mux::{self, Live, NewTab};
use crate::rules::client::Pane;
use crate::rules::ids::{SessionId, Token};
use crate::rules::succession::Step;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Debug, Serialize, Deserialize)]
pub struct Order {
    program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    pub folder: PathBuf,
    /// For a successor: the old session and its ledger, which is told the new process.
    pub predecessor: Option<(SessionId, PathBuf)>,
}

pub fn new_token() -> Result<Token> {
    uuid::Uuid::new_v4().simple().to_string().parse()
}

pub fn order_file(folder: &Path, token: &Token) -> PathBuf {
    folder.join(format!("{token}.json"))
}

/// The flags that have a value, the user's own arguments, and the prompt. After `--`, the prompt
/// cannot be taken for a flag, or for a value of one of the user's.
pub fn client_arguments(
    flags: &[(&str, Option<&str>)],
    users: &[String],
    prompt: Option<String>,
) -> Vec<String> {
    let flags =
        flags.iter().filter_map(|&(flag, value)| Some([flag.to_owned(), value?.to_owned()])).flatten();
    flags
        .chain(users.iter().cloned())
        .chain(prompt.into_iter().flat_map(|prompt| ["--".to_owned(), prompt]))
        .collect()
}

impl Order {
    /// With the user's client settings from this process's environment.
    pub fn new(place: &Workplace, program: &str, folder: &Path) -> Result<Self> {
        let found = run::find(place.paths.expand(program)).with_context(|| {
            format!(
                "`{program}` was not found on PATH; install it, or give its path as start.program in {}",
                place.paths.user_settings().display()
            )
        })?;
        // Both multiplexers would quietly use another folder.
        ensure!(folder.is_dir(), "the folder {} does not exist", folder.display());
        Ok(Self {
            program: found,
            arguments: Vec::new(),
            environment: env::client_settings(&place.settings.start.env),
            folder: folder.to_owned(),
            predecessor: None,
        })
    }

    pub fn open(
        &self,
        place: &Workplace,
        token: &Token,
        beside: &Live,
        label: &str,
        focus: bool,
    ) -> Result<Pane> {
        let launch_dir = place.paths.launches();
        let path = order_file(&launch_dir, token);
        file::replace_transient(&path, &serde_json::to_vec(self)?)?;
        let tab = NewTab {
            beside,
            label,
            folder: &self.folder,
            focus,
            handoff: &paths::executable("handoff")?,
            launch_dir: &launch_dir,
            token,
        };
        mux::connect(&beside.pane.place.server).open(&tab).inspect_err(|_| drop(file::remove(&path)))
    }
}

/// In the new pane: becomes the ordered program. It returns only with an error.
pub fn launch(token: &Token) -> Result<()> {
    const SPENT: &str = "the old session keeps the work, and this pane can be closed";
    let folder =
        env::path(mux::LAUNCH_DIR).context("`handoff launch` is run by `handoff start`, not by hand")?;
    let path = order_file(&folder, token);
    let bytes = file::read(&path, 16 * MIB)?
        .with_context(|| format!("this launch was cancelled or already used; {SPENT}"))?;
    // Only one reader can remove it, which is what makes it single-use.
    std::fs::remove_file(&path).with_context(|| format!("cannot use up {}; {SPENT}", path.display()))?;
    let order: Order = serde_json::from_slice(&bytes)?;
    if let Some((session, path)) = order.predecessor {
        let old = Ledger { session, path };
        let server = old.read()?.succession.launch().map(|launch| launch.old_pane.place.server.kind());
        for place in env::places().iter().filter(|place| Some(place.server.kind()) == server) {
            mux::connect(&place.server).keep_on_exit(&place.pane, true);
        }
        old.step(&Step::Booted { token: token.clone(), process: process::identify(std::process::id()) })
            .context(SPENT)?;
    }
    let mut command = Command::new(&order.program);
    for name in env::not_inherited() {
        command.env_remove(name);
    }
    let failure = command
        .args(order.arguments)
        .envs(order.environment)
        .env("PWD", &order.folder)
        .current_dir(&order.folder)
        .exec();
    Err(failure).with_context(|| format!("cannot run {}", order.program.display()))
}
