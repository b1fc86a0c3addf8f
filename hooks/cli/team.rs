//! `handoff team`.

use super::out::Out;
use super::{Usage, start};
use crate::say::team as say;
use crate::scope::Scope;
use crate::session::ids::Slug;
use crate::session::role::{Role, TeamRole};
use crate::succession::team_up::{Outcome, bring_up};
use anyhow::{Result, ensure};
use serde_json::json;

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Start the members that are not running, each in a named tab
    #[command(after_help = "Example:\n  handoff team up m7 --roles operator,planner --auto")]
    Up {
        slug: Slug,
        #[arg(long, value_delimiter = ',', num_args = 1.., default_value = "operator,planner,orchestrator")]
        roles: Vec<Role>,
        /// Put all of them in the automatic mode
        #[arg(long)]
        auto: bool,
        #[command(flatten)]
        how: start::Options,
    },
}

pub fn run(scope: &Scope, Verb::Up { slug, roles, auto, how }: Verb, out: &Out) -> Result<()> {
    ensure!(!roles.contains(&Role::Solo), Usage(say::solo_is_no_member()));
    if let Some(agent) = how.resolved(scope).agent {
        ensure!(
            agent.can_join_a_team(),
            crate::say::succession::has_no_messaging(Role::Operator, agent.names())
        );
    }
    let (mut members, mut lines, mut are_all_up) = (Vec::new(), Vec::new(), true);
    for role in roles {
        let role = TeamRole { role, slug: slug.to_string(), initial: false };
        let name = role.name_of(role.role);
        let (state, line) = match bring_up(scope, &role, &how.resolved(scope), auto) {
            Ok(Outcome::Running) => ("running", say::is_running(&name)),
            Ok(Outcome::Starting(pane)) => ("starting", say::is_starting(&name, &pane)),
            Ok(Outcome::Started { pane, note: None, .. }) => ("started", say::started_fresh(&name, &pane)),
            Ok(Outcome::Started { pane, note: Some(note), warnings }) => {
                super::out::warn_of(&warnings);
                ("started", say::started_from(&name, &note, &pane))
            }
            Err(error) => {
                are_all_up = false;
                ("failed", say::did_not_start(&name, &error))
            }
        };
        members.push(json!({"name": name, "state": state, "message": line}));
        lines.push(line);
    }
    out.report(&json!({"members": members}), || lines.join("\n"))?;
    ensure!(are_all_up, say::some_did_not_start());
    Ok(())
}
