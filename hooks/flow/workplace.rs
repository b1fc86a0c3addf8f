//! Where a hook or a command runs: its folders, its settings and its session.

use crate::host::git::Repository;
use crate::host::paths::Paths;
use crate::host::{env, file, process, registry};
use crate::ledger::{Ledger, State};
use crate::mux::{self, Live, Tenant};
use crate::note::{Note, Shelf};
use crate::rules::context::{Gauge, Reading, Windows};
use crate::rules::ids::{SessionId, Slug};
use crate::rules::role::{Role, answers_to};
use crate::settings::{self, Settings};
use crate::transcript::{self, digest::Digest};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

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
        let session = self.session.as_ref().context("there is no session here; run this inside Claude Code, or give --session ID (`handoff status` lists them)")?;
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

    pub fn current_gauge(&self, state: &State) -> Gauge {
        self.gauge(state, self.transcript(state).and_then(|path| transcript::tail::read(&path)))
    }

    pub fn digest(&self, state: &State) -> Result<Digest> {
        Digest::read(&self.transcript(state).context("this session's transcript was not found")?)
    }

    /// The repository that the work is in: the project's, or the worktree of it that the session
    /// has moved into.
    pub fn repository(&self) -> Option<Repository> {
        let own = Repository::containing(&self.project)?;
        std::env::current_dir().ok().and_then(|folder| own.sibling(&folder)).or(Some(own))
    }

    pub fn shelf(&self) -> Result<Shelf> {
        Shelf::new(
            &self.project,
            self.settings
                .notes_folder
                .as_deref()
                .map(|folder| settings::expand(folder, &self.paths, &self.project)),
        )
    }

    /// Where `STATE.md` and `dispatch/` are, unless a command says otherwise.
    pub fn dispatch_folder(&self) -> PathBuf {
        let chosen = self.settings.dispatch_folder.as_deref();
        chosen.map_or_else(
            || self.project.clone(),
            |folder| settings::expand(folder, &self.paths, &self.project),
        )
    }

    pub fn draft_file(&self) -> PathBuf {
        self.paths
            .drafts()
            .join(format!("{}.md", self.session.as_ref().map_or("no-session", SessionId::as_str)))
    }

    /// The note at a path, or the newest of a name or slug. These commands run without a permission
    /// prompt, so a path must be in the project or the notes folder, or be one that a ledger recorded.
    pub fn note(&self, reference: &str) -> Result<Note> {
        let reference = reference.strip_prefix('@').unwrap_or(reference);
        let shelf = self.shelf();
        if reference.contains('/') || (reference.ends_with(".md") && Path::new(reference).exists()) {
            let path = Path::new(reference);
            let is_near = file::is_inside(path, &self.project)
                || shelf.is_ok_and(|shelf| file::is_inside(path, &shelf.folder));
            let note = Note::read(path);
            ensure!(
                is_near
                    || note.as_ref().is_ok_and(|note| self
                        .author(note)
                        .is_some_and(|(_, author)| author.succession.recorded(&note.path))),
                "{reference} is outside the project and its notes folder, and no session here saved it; copy it into {}",
                self.project.display()
            );
            let note = note?;
            ensure!(
                note.document.is_note(),
                "{reference} is not a handoff note: it has no Goal, Decisions or Next section"
            );
            return Ok(note);
        }
        let name = reference.strip_suffix(".md").unwrap_or(reference);
        let shelf = shelf?;
        let mut notes = if name.contains('@') {
            shelf.history()?
        } else {
            name.parse::<Slug>().and_then(|_| shelf.notes())?
        };
        // A team's notes share a slug, so the caller's own role goes first.
        let role = self.state()?.seat().role;
        notes.sort_by_key(|note| (note.name() != name, note.role() != role));
        let found = notes.into_iter().find(|note| note.name() == name || note.slug() == name);
        found.with_context(|| {
            format!(
                "there is no note called {name:?} in {}; `handoff list` shows them",
                shelf.folder.display()
            )
        })
    }

    /// The session that saved `note`. A note only claims its session; the ledger must agree.
    pub fn author(&self, note: &Note) -> Option<(Ledger, State)> {
        let ledger = Ledger::of(&self.paths, note.document.front.session.as_ref()?);
        let state = ledger.read().ok()?;
        state
            .succession
            .notes
            .iter()
            .any(|saved| saved.path == note.path || saved.hash == note.hash)
            .then_some((ledger, state))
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

    /// The running sessions of the team with this slug.
    pub fn teammates(&self, slug: &str) -> Vec<State> {
        let states = registry::live_sittings(&self.paths)
            .into_iter()
            .filter_map(|(session, _)| Ledger::of(&self.paths, &session).read().ok());
        states.filter(|state| state.seat().slug == slug && state.succession.successor().is_none()).collect()
    }

    /// The name of the running operator to whom `state`'s session sends its items, if it does.
    pub fn operator_of(&self, state: &State) -> Option<String> {
        let seat = Some(state.seat()).filter(|seat| seat.sends_items())?;
        let plain = seat.name_of(Role::Operator);
        let by_ledger = self
            .teammates(&seat.slug)
            .into_iter()
            .find(|mate| mate.seat().role == Role::Operator)
            .map(|operator| operator.sender_name());
        by_ledger.or_else(|| {
            (state.team.held
                || registry::live_clients(&self.paths).iter().any(|client| answers_to(&client.name, &plain)))
            .then_some(plain)
        })
    }
}
