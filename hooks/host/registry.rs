//! Which clients are running: the client's own list, and ours of the session that each is in.

use super::file::{self, MIB};
use super::paths::Paths;
use super::process;
use crate::rules::client::Process;
use crate::rules::ids::SessionId;
use crate::text::fingerprint;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// `<config>/sessions/<pid>.json`. The client does not document it, so nothing needs it to be there.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Registered {
    pub pid: u32,
    pub name: String,
    pub name_source: String,
    pub status: ClientStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClientStatus {
    Busy,
    /// A dialog is open.
    Waiting,
    #[default]
    #[serde(other)]
    Other,
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&file::read(path, MIB).ok()??).ok()
}

pub fn registered(paths: &Paths, pid: u32) -> Option<Registered> {
    read(&paths.config.join(format!("sessions/{pid}.json")))
}

pub fn live_clients(paths: &Paths) -> Vec<Registered> {
    let files = file::list_of(&paths.config.join("sessions"), "json").unwrap_or_default();
    files
        .iter()
        .filter_map(|path| read::<Registered>(path))
        .filter(|client| process::exists(client.pid))
        .collect()
}

/// The session that a client was last seen in. `/clear` gives no other link to the one before.
#[derive(Debug, Serialize, Deserialize)]
pub struct Sitting {
    pub session: SessionId,
    pub process: Option<Process>,
}

/// A client that does not give its pid is known by its folder.
fn sitting_file(paths: &Paths, pid: Option<u32>, project: &Path) -> PathBuf {
    paths.clients().join(pid.map_or_else(|| fingerprint(&project.to_string_lossy()), |pid| pid.to_string()))
}

pub fn record_sitting(paths: &Paths, sitting: &Sitting, project: &Path) -> Result<()> {
    file::replace_transient(
        &sitting_file(paths, sitting.process.map(|process| process.pid), project),
        &serde_json::to_vec(sitting)?,
    )
}

pub fn sitting(paths: &Paths, pid: Option<u32>, project: &Path) -> Option<Sitting> {
    read::<Sitting>(&sitting_file(paths, pid, project))
        .filter(|sitting| sitting.process.is_none_or(|process| process::identify(process.pid) == process))
}

pub fn live_sittings(paths: &Paths) -> Vec<(SessionId, Process)> {
    let sittings = file::list(&paths.clients())
        .unwrap_or_default()
        .into_iter()
        .filter_map(|path| read::<Sitting>(&path));
    sittings
        .filter_map(|sitting| {
            Some((sitting.session, sitting.process.filter(|&process| process::is_alive(process))?))
        })
        .collect()
}

/// The outermost client under the process `root`, with its session.
pub fn sitting_under(paths: &Paths, root: u32) -> Option<(SessionId, Process)> {
    let depth = |client: &Process| process::lineage(client.pid).into_iter().position(|above| above == root);
    let under = live_sittings(paths).into_iter().filter_map(|sitting| Some((depth(&sitting.1)?, sitting)));
    under.min_by_key(|(depth, _)| *depth).map(|(_, sitting)| sitting)
}

/// Forgets the clients that have exited.
pub fn forget_exited(paths: &Paths) -> Result<()> {
    let exited = |path: &PathBuf| {
        read::<Sitting>(path)
            .and_then(|sitting| sitting.process)
            .is_some_and(|process| !process::is_alive(process))
    };
    file::list(&paths.clients())?.iter().filter(|path| exited(path)).try_for_each(|path| file::remove(path))
}
