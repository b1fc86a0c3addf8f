//! `handoff pane`.

use super::out::{self, Out, table};
use crate::flow::Workplace;
use crate::flow::launch::{self, Order};
use crate::flow::sweep::{self, Report};
use crate::host::{env, paths};
use crate::mux::{self, Foreground, Live};
use crate::panes::{Child, Edit, Identity, Row};
use crate::rules::sweep::{Status, Suggestion};
use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::de::DeserializeOwned;
use std::path::PathBuf;

pub const EXAMPLES: &str = "\
Examples:
  handoff pane spawn --name tests 'Fix the failing tests in api/'
  handoff pane add --pane %12 --agent review
  handoff pane update --suggestion closeable        As the child, when it has finished
  handoff pane sweep --dry-run";

const SELF_REPORT: &str = "When you have finished and need nothing from the user, run `handoff pane update --suggestion closeable`, \
    so that this pane can be closed. Say `reusable` instead if your context is worth keeping.";

#[derive(Debug, clap::Subcommand)]
pub enum Verb {
    /// Record a pane that this session started some other way
    Add {
        #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        pane: String,
        /// The child's name
        #[arg(long, visible_alias = "name")]
        agent: Option<String>,
        /// The program that it is [default: claude]
        #[arg(long)]
        kind: Option<String>,
        /// The child's session, to resume it and to notice a stranger
        #[arg(long, value_name = "ID")]
        session_id: Option<String>,
        #[arg(long, value_name = "DIR")]
        worktree: Option<PathBuf>,
        #[arg(long)]
        note: Option<String>,
    },
    /// Change a row; a child reports on itself with this
    Update(Update),
    /// List the ledger's rows
    List,
    /// Open a tab with a new agent, and record it
    Spawn(Spawn),
    /// Close the finished children, and print what was done as JSON
    Sweep {
        /// Change nothing
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Debug, clap::Args)]
pub struct Update {
    /// By default, the caller's own
    #[arg(long, value_name = "ID")]
    pane: Option<String>,
    #[arg(long, value_parser = word::<Option<Suggestion>>(&["closeable", "reusable", "compactable", "none"]))]
    suggestion: Option<std::option::Option<Suggestion>>,
    #[arg(long, value_parser = word::<Status>(&["working", "idle", "blocked", "done", "gone", "unknown"]))]
    status: Option<Status>,
    #[arg(long)]
    note: Option<String>,
    #[arg(long, value_name = "ID")]
    session_id: Option<String>,
}

#[derive(Debug, clap::Args)]
pub struct Spawn {
    /// The child's first prompt
    prompt: Option<String>,
    /// Names the tab and the session
    #[arg(long, visible_alias = "agent", default_value = "child")]
    name: String,
    /// Where it runs; by default, the project
    #[arg(long, visible_alias = "worktree", value_name = "DIR")]
    cwd: Option<PathBuf>,
    #[arg(long)]
    model: Option<String>,
    /// By default, this session's own
    #[arg(long, value_name = "MODE")]
    permission_mode: Option<String>,
    /// Another program to run in place of claude, with its arguments
    #[arg(last = true, conflicts_with_all = ["prompt", "model", "permission_mode"])]
    command: Vec<String>,
}

/// One of `words`, read as the ledger spells it.
fn word<T: DeserializeOwned + Default + Clone + Send + Sync + 'static>(
    words: &'static [&'static str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words).map(|word| serde_json::from_value(word.into()).unwrap_or_default())
}

pub fn run(place: &Workplace, verb: Verb, out: &Out) -> Result<()> {
    let state = place.state()?;
    let ledgers = sweep::ledgers(place, &state)?;
    let row = match verb {
        Verb::Add { pane, agent, kind, session_id, worktree, note } => {
            let found = observe(&pane);
            let session =
                session_id.or_else(|| found.as_ref().ok()?.as_ref()?.agent.as_ref()?.session.clone());
            let child = match found {
                Ok(Some(live)) => Child {
                    identity: Identity { program: program(&live), ..Child::in_pane(&live.pane).identity },
                    ..Child::in_pane(&live.pane)
                },
                Ok(None) => {
                    out::warn(&format!(
                        "there is no pane {pane} now, so a sweep will never close one of that id"
                    ));
                    Child {
                        pane,
                        identity: Identity { terminal: Some("absent".into()), ..Identity::default() },
                        ..Child::default()
                    }
                }
                Err(error) => {
                    out::warn(&format!("pane {pane} could not be looked at: {error:#}"));
                    Child { pane, ..Child::default() }
                }
            };
            sweep::record(
                place,
                &Child {
                    agent,
                    kind,
                    session,
                    worktree: worktree.map(std::path::absolute).transpose()?,
                    note,
                    ..child
                },
            )?
        }
        Verb::Update(update) => update.apply(place, &ledgers)?,
        Verb::Spawn(spawn) => spawn.open(place, &ledgers[0].path)?,
        Verb::List => {
            let rows: Vec<Row> =
                ledgers.iter().map(|ledger| ledger.rows()).collect::<Result<Vec<_>>>()?.concat();
            let cells = |row: &Row| {
                ["pane_id", "agent", "status", "suggestion", "orchestrator_pane_id", "note"]
                    .map(|key| row.text(key).unwrap_or_else(|| "-".into()))
            };
            return out.styled(&rows, || {
                if rows.is_empty() {
                    "No child panes.".into()
                } else {
                    table(["PANE", "AGENT", "STATUS", "SUGGESTION", "OWNER", "NOTE"], rows.iter().map(cells))
                }
            });
        }
        Verb::Sweep { dry_run } => {
            let mut report = Report { dry_run, ..Report::default() };
            let swept = sweep::sweep(place, &mut report);
            report
                .failed
                .iter()
                .for_each(|row| out::warn(&format!("pane {} keeps its row: {}", row.pane_id, row.reason)));
            return out::json(&report).and(swept);
        }
    };
    out.report(&row, || format!("Recorded pane {}.", row.pane()))
}

/// A pane of the multiplexer that the caller is in.
fn observe(pane: &str) -> Result<Option<Live>> {
    let place =
        env::places().into_iter().find(|place| pane.starts_with('%') == (place.server.kind() == "tmux"));
    mux::connect(&place.context("the caller is not in the multiplexer that has such ids")?.server)
        .inspect(pane)
}

fn program(live: &Live) -> Option<String> {
    if let Foreground::Program(name) = &live.program { Some(name.clone()) } else { None }
}

impl Update {
    fn apply(&self, place: &Workplace, ledgers: &[crate::panes::PaneLedger]) -> Result<Row> {
        let own: Vec<String> =
            env::places().into_iter().map(|place| place.pane).filter(|pane| !pane.is_empty()).collect();
        let panes = self.pane.clone().map_or(own.clone(), |pane| vec![pane]);
        ensure!(!panes.is_empty(), "the caller has no pane of its own; give --pane ID");
        let is_own = panes.iter().all(|pane| own.contains(pane));
        let is_target = |row: &Row| panes.contains(&row.pane());
        let change = |row: &mut Row| {
            if !is_target(row) {
                return Ok(Edit::Keep);
            }
            if let Some(suggestion) = self.suggestion {
                row.set("suggestion", suggestion);
                // Where nothing else tells the child's status, its report says that its work is over.
                if suggestion.is_some() && matches!(row.status(), Status::Working | Status::Unknown) {
                    row.set("status", Status::Idle);
                }
            }
            self.status.into_iter().for_each(|status| row.set("status", status));
            self.note.iter().for_each(|note| row.set("note", note));
            let reporter = place
                .session
                .as_ref()
                .filter(|_| is_own && row.text("session_id").is_none())
                .map(ToString::to_string);
            self.session_id
                .clone()
                .or(reporter)
                .into_iter()
                .for_each(|session| row.set("session_id", session));
            Ok(Edit::Changed)
        };
        for ledger in ledgers.iter().filter(|ledger| ledger.path.exists()) {
            if ledger.rewrite(change, None)? {
                return ledger.rows()?.into_iter().find(is_target).context("the pane was closed meanwhile");
            }
        }
        anyhow::bail!(
            "pane {} is not in {}; its owner records it with `handoff pane add`, and a child needs HERDR_LEDGER set to the owner's ledger",
            panes.join(" or "),
            ledgers[0].path.display()
        )
    }
}

impl Spawn {
    fn open(self, place: &Workplace, ledger: &std::path::Path) -> Result<Row> {
        let state = place.state()?;
        let own = place.own_pane(&state).context("nothing was started")?;
        let folder = self.cwd.map_or(Ok(place.project.clone()), std::path::absolute)?;
        let mut order =
            Order::new(place, self.command.first().unwrap_or(&place.settings.start.program), &folder)?;
        let session = self.command.is_empty().then(|| uuid::Uuid::new_v4().to_string());
        order.arguments = match &session {
            None => self.command[1..].to_vec(),
            Some(session) => {
                let mode = self.permission_mode.or(state.client.permission_mode);
                let flags = [
                    ("--session-id", Some(session.as_str())),
                    ("-n", Some(&self.name)),
                    ("--model", self.model.as_deref()),
                    ("--permission-mode", mode.as_deref()),
                ];
                launch::client_arguments(
                    &flags,
                    &place.settings.start.args,
                    self.prompt.map(|prompt| format!("{prompt}\n\n{SELF_REPORT}")),
                )
            }
        };
        let search_path =
            format!("{}:{}", paths::executables_folder()?.display(), env::var("PATH").unwrap_or_default());
        order.environment.extend([
            ("HERDR_LEDGER".into(), ledger.to_string_lossy().into_owned()),
            ("PATH".into(), search_path),
        ]);
        let token = launch::new_token()?;
        let pane = order.open(place, &token, &own, &self.name, false)?;
        let kind =
            self.command.first().map(|program| program.rsplit('/').next().unwrap_or_default().to_owned());
        let identity = Identity { token: Some(token), ..Child::in_pane(&pane).identity };
        let child = Child {
            agent: Some(self.name),
            kind,
            session,
            worktree: Some(folder),
            identity,
            ..Child::in_pane(&pane)
        };
        sweep::record(place, &child).with_context(|| format!("{pane} is open, but was not recorded"))
    }
}
