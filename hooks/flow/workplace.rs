//! Where a hook or a command runs: its folders, its settings and its session.

use crate::host::git::Repository;
use crate::host::paths::Paths;
use crate::host::{env, process, registry};
use crate::ledger::{Ledger, State};
use crate::mux::{self, Live, Tenant};

use crate::rules::context::{Gauge, Reading, Windows};
use crate::rules::ids::SessionId;

use crate::settings::{self, Settings};
use crate::transcript::{self, digest::Digest};
use anyhow::{Context, Result};
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Workplace {
    pub paths: Paths,
    pub project: PathBuf,
    pub settings: Settings,
    pub session: Option<SessionId>,
    /// This process runs inside that session, and not in some other terminal.
    pub inside: bool,
}

impl Workplace {
    pub fn new(paths: Paths, project: PathBuf, session: Option<SessionId>, inside: bool) -> Self {
        Self { settings: Settings::load(&paths, &project), paths, project, session, inside }
    }

    /// The same place, as another session sees it.
    pub fn of_session(&self, session: &SessionId) -> Result<Self> {
        let project =
            Ledger::of(&self.paths, session).read()?.client.project.unwrap_or_else(|| self.project.clone());
        Ok(Self::new(
            self.paths.clone(),
            project,
            Some(session.clone()),
            self.inside && self.session.as_ref() == Some(session),
        ))
    }

    pub fn ledger(&self) -> Result<Ledger> {
        let session = self.session.as_ref().context(
            "there is no session here; run this inside Claude Code, or give --session ID (`handoff status` \
             lists them)",
        )?;
        Ok(Ledger::of(&self.paths, session))
    }

    /// Empty outside a session.
    pub fn state(&self) -> Result<State> {
        self.ledger().map_or_else(|_| Ok(State::default()), |ledger| ledger.read())
    }

    /// A reading from before the last compaction says nothing.
    pub fn gauge(&self, state: &State, reading: Option<Reading>) -> Gauge {
        let client = &state.client;
        let own_setting = self.settings.policy.window;
        let needs_client_setting = own_setting.or(client.compaction.window).is_none();
        let client_setting = needs_client_setting
            .then(|| {
                settings::client::auto_compact_window(&self.paths, &self.project, client.model.as_deref())
            })
            .flatten();
        let tokens =
            reading.filter(|&reading| Some(reading) != state.advice.stale).map(|reading| reading.tokens);
        Gauge::new(
            tokens,
            Windows { own_setting, environment: client.compaction, client_setting, told: client.window },
        )
    }

    pub fn transcript(&self, state: &State) -> Option<PathBuf> {
        state.client.transcript.clone().or_else(|| transcript::find(&self.paths, self.session.as_ref()?))
    }

    /// Whether this process was started by a client that is still writing the transcript.
    pub fn has_running_client(&self) -> bool {
        self.inside && env::client_pid().is_some_and(|pid| registry::registered(&self.paths, pid).is_some())
    }

    pub fn current_gauge(&self, state: &State) -> Gauge {
        self.gauge(state, self.transcript(state).and_then(|path| transcript::tail::read(&path)))
    }

    pub fn digest(&self, state: &State) -> Result<Digest> {
        if self.has_running_client() {
            std::thread::sleep(transcript::FLUSH_LAG);
        }
        Digest::read(&self.transcript(state).context("this session's transcript was not found")?)
    }

    /// The repository that the work is in: the project's, or the worktree of it that the session
    /// has moved into.
    pub fn repository(&self) -> Option<Repository> {
        let own = Repository::containing(&self.project)?;
        std::env::current_dir().ok().and_then(|folder| own.sibling(&folder)).or(Some(own))
    }

    /// Where `STATE.md` and `dispatch/` are, unless a command says otherwise.
    pub fn dispatch_folder(&self) -> PathBuf {
        let chosen = self.settings.dispatch_folder.as_deref();
        chosen.map_or_else(|| self.project.clone(), |folder| self.project.join(self.paths.expand(folder)))
    }

    /// The pane that this session really is in.
    pub fn own_pane(&self, state: &State) -> Result<Live> {
        let claimed = Some(env::places())
            .filter(|places| !places.is_empty() && (self.inside || self.session.is_none()));
        let process =
            env::client_pid().filter(|_| self.inside).map(process::identify).or(state.client.process);
        mux::own_pane(
            &self.paths,
            claimed.as_deref().unwrap_or(&state.client.places),
            Tenant { session: self.session.as_ref(), process },
        )
    }

    pub fn is_in_a_multiplexer(&self, state: &State) -> bool {
        !state.client.places.is_empty() || (self.inside && !env::places().is_empty())
    }
}
