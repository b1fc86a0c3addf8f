//! How a successor's client is started: as its predecessor's was, and allowed no more.

use crate::harness::{LaunchOptions, Predecessor};
use crate::launch::{LaunchRequest, Variables};
use crate::notes::{Note, OnResume, compose};
use crate::os::process;
use crate::say::succession as say;
use crate::scope::Scope;
use crate::session::State;
use anyhow::Result;
use chrono::Local;
use std::path::Path;

pub struct Successor {
    pub request: LaunchRequest,
    /// The temporary name under which it starts.
    pub name: Option<String>,
    /// The names of the predecessor's flags that it lacks.
    pub left_out: Vec<String>,
    pub warnings: Vec<String>,
}

impl Successor {
    /// `by_another_session` is true if this process has some other session's environment.
    pub fn of(old: &Scope, state: &State, note: &Note, by_another_session: bool) -> Result<Self> {
        let (front, client) = (&note.document.front, &state.client);
        let running = old.calling_client().or(client.process).filter(|&client| process::is_alive(client));
        let launch = running.and_then(|client| old.harness.launch_of(client.pid));
        let mut warnings = Vec::new();
        let variables = match &launch {
            Some(launch) if !old.inside => Variables::Exactly(launch.environment.clone()),
            None if by_another_session => {
                warnings.push(say::environment_unknown());
                Variables::Basic
            }
            _ => Variables::Ours,
        };
        let mut left_out =
            if launch.is_none() { client.flags.clone().unwrap_or_default() } else { Vec::new() };

        let written = front.written.map_or_else(Local::now, |written| written.with_timezone(&Local));
        let name = state.plain_name().map(|name| format!("{name}-{}", written.format("%H%M")));
        let options = LaunchOptions {
            name: name.clone(),
            model: client.model.clone(),
            effort: client.effort.clone(),
            permission_mode: client.permission_mode.clone(),
            prompt: Some(compose::prompt(front, state, &note.path)),
            // A goal would not let the successor wait.
            goal: if front.on_resume == Some(OnResume::Wait) { None } else { front.live_goal.clone() },
            predecessor: Some(Predecessor {
                session: old.session_id()?.clone(),
                launch: launch.unwrap_or_default(),
            }),
            ..LaunchOptions::default()
        };
        let worktree = front.worktree.as_deref().and_then(|root| old.project_in_worktree(Path::new(root)));
        let request =
            LaunchRequest::for_client(old, worktree.as_ref().unwrap_or(&old.project), options, variables)?;
        left_out.extend_from_slice(&request.left_out);
        if !left_out.is_empty() {
            warnings.push(say::flags_left_out(&left_out));
        }
        Ok(Self { request, name, left_out, warnings })
    }
}
