//! Which session last had each place in a team. It is a cache: each member writes its own entry again at
//! its next prompt.

use crate::os::file;
use crate::scope::Scope;
use crate::session::client::Pane;
use crate::session::ids::SessionId;
use crate::text::fingerprint;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Session(SessionId),
    /// A client was started in this pane, and has yet to begin its session.
    Starting(Pane),
}

fn entry(scope: &Scope, member: &str) -> PathBuf {
    scope.paths.roster().join(fingerprint(member))
}

/// `member` is a role and a team, as in `planner-m7`.
pub fn read(scope: &Scope, member: &str) -> Option<Place> {
    file::read_hint(&entry(scope, member))
}

pub fn age(scope: &Scope, member: &str) -> Option<std::time::Duration> {
    file::age(&entry(scope, member))
}

pub fn write(scope: &Scope, member: &str, place: &Place) -> Result<()> {
    if read(scope, member).as_ref() == Some(place) {
        return Ok(());
    }
    file::replace_transient(&entry(scope, member), &serde_json::to_vec(place)?)
}

pub fn join(scope: &Scope) -> Result<()> {
    let role = scope.ledger()?.read_brief()?.team_role();
    write(scope, &role.name_of(role.role), &Place::Session(scope.session_id()?.clone()))
}
