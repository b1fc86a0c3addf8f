//! What every hook does around its own decision.

use crate::flow::Workplace;
use crate::host::paths::Paths;
use crate::host::registry::{self, Sitting};
use crate::host::{env, faults, process};
use crate::ledger::{Event, Journal, Ledger, Stored};
use crate::rules::client::Client;
use crate::rules::context::Reading;
use crate::rules::succession::Step;
use crate::text::fingerprint;
use crate::transcript::tail;
use crate::wire::input::{HookEvent, Input};
use crate::wire::reply::Reply;
use anyhow::Result;

pub struct Hook<'a> {
    pub input: Input<'a>,
    pub place: Workplace,
    pub ledger: Ledger,
}

impl<'a> Hook<'a> {
    pub fn new(input: Input<'a>) -> Result<Self> {
        let paths = Paths::from_env()?;
        let ledger = Ledger::of(&paths, &input.session_id);
        // `cwd` follows a `cd`, so it stands in only until the ledger has a project.
        let project =
            env::path("CLAUDE_PROJECT_DIR").or_else(|| ledger.first_project()).or_else(|| input.cwd.clone());
        let project = project.map_or_else(std::env::current_dir, Ok)?;
        Ok(Self {
            place: Workplace::new(paths, project, Some(input.session_id.clone()), true),
            input,
            ledger,
        })
    }

    pub fn in_subagent(&self) -> bool {
        self.input.agent_id.is_some()
    }

    pub fn reading(&self) -> Option<Reading> {
        tail::read(self.input.transcript_path.as_deref()?)
    }

    /// Records what the event says about the client, then runs `decide` under the ledger's lock.
    /// What it says is printed only if what it decided was recorded, or it would be said again.
    pub fn update(&self, decide: impl Fn(&mut Journal, &mut Reply)) -> Result<Reply> {
        Ok(self.update_and(decide)?.0)
    }

    /// As [`Self::update`], with what `decide` found out.
    pub fn update_and<T>(&self, decide: impl Fn(&mut Journal, &mut Reply) -> T) -> Result<(Reply, T)> {
        let stored = self.ledger.try_update(|journal| {
            let mut reply = Reply::default();
            let client = self.client(journal);
            let has_moved = client.process != journal.client.process;
            if client != journal.client {
                journal.push(Event::Client(Box::new(client)));
            }
            let found = decide(journal, &mut reply);
            self.warn_of_bad_settings(journal, &mut reply);
            Ok((reply, found, has_moved))
        })?;
        let (reply, found, has_moved) = match stored {
            Stored::Done(answer) => answer,
            Stored::Waiting { answer: (reply, found, has_moved), dropped } => {
                faults::log(
                    "ledger",
                    &format!(
                        "{}; its events wait in {}",
                        self.ledger.stuck(),
                        self.ledger.waiting_folder().display()
                    ),
                );
                (if dropped { Reply::default() } else { reply }, found, has_moved)
            }
        };
        if has_moved {
            self.record_sitting();
        }
        Ok((reply, found))
    }

    pub fn record_sitting(&self) {
        let sitting = Sitting {
            session: self.input.session_id.clone(),
            process: env::client_pid().map(process::identify),
        };
        faults::tolerate(
            "clients",
            registry::record_sitting(&self.place.paths, &sitting, &self.place.project),
        );
    }

    fn client(&self, journal: &Journal) -> Client {
        let (input, known) = (&self.input, journal.client.clone());
        let is_start = input.hook_event_name == HookEvent::SessionStart;
        let pid = env::client_pid();
        let process = pid.map(|pid| {
            known
                .process
                .filter(|process| process.pid == pid && !is_start)
                .unwrap_or_else(|| process::identify(pid))
        });
        // Installed under a running session, the hooks have missed the event that gave its name.
        let registered = pid
            .filter(|_| journal.last_event.is_none() && !is_start)
            .and_then(|pid| registry::registered(&self.place.paths, pid));
        let registered_name = registered
            .filter(|client| client.name_source != "derived" && !client.name.is_empty())
            .map(|client| client.name);
        let own = Some(input).filter(|_| !self.in_subagent());
        let places = env::places();
        Client {
            name: input.session_title.clone().or(known.name).or(registered_name),
            transcript: input.transcript_path.clone().or(known.transcript),
            project: Some(self.place.project.clone()),
            process: process.or(known.process),
            places: if places.is_empty() && !is_start { known.places } else { places },
            unattended: env::is_unattended(),
            model: own.and_then(|input| input.model.clone()).or(known.model),
            effort: own.and_then(|input| Some(input.effort.as_ref()?.level.clone())).or(known.effort),
            permission_mode: own.and_then(|input| input.permission_mode.clone()).or(known.permission_mode),
            window: own.and_then(|input| input.context_window.context_window_size).or(known.window),
            compaction: env::compaction(),
            pane_ledger: env::pane_ledger(),
        }
    }

    fn warn_of_bad_settings(&self, journal: &mut Journal, reply: &mut Reply) {
        use HookEvent::{PostToolUse, SessionStart, Stop, UserPromptSubmit};
        if self.in_subagent()
            || ![SessionStart, UserPromptSubmit, PostToolUse, Stop].contains(&self.input.hook_event_name)
        {
            return;
        }
        for problem in &self.place.settings.problems {
            let key = fingerprint(&problem.to_string());
            if !journal.warned.contains(&key) {
                journal.push(Event::Warned(key));
                reply.to_user.push(format!("handoff: {problem}. The default is used meanwhile."));
            }
        }
    }
}

/// Takes what went wrong in the last handoff, so that it is said once.
pub fn take_notice(journal: &mut Journal) -> Option<String> {
    let notice = journal.succession.notice.clone()?;
    journal.push(Event::Handoff(Step::Told));
    Some(format!("handoff: {notice}"))
}

/// Adds what a further step has to say. The ledger already counts `reply` as said, so a failure
/// here is logged and must not take that with it.
pub fn and_also(reply: &mut Reply, step: &str, said: Result<Reply>) {
    reply.absorb(faults::tolerate(step, said).unwrap_or_default());
}
