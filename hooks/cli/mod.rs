//! The `handoff` command: parse, find the session, run one verb, pick the exit code.

mod args;
mod dispatch;
mod handover;
mod item;
mod log;
mod notes;
mod out;
mod pane;
mod recall;
mod setup;
mod status;
mod statusline;
mod steer;
mod tokens;
mod verify;

use crate::flow::Workplace;
use crate::host::env;
use crate::host::git::Repository;
use crate::host::paths::{NOTES, Paths};
use crate::ledger::Ledger;
use crate::rules::ids::SessionId;
use anyhow::{Context, Result, ensure};
use args::{Cli, Verb};
use clap::Parser;
use out::Out;
use std::fmt;
use std::process::ExitCode;

/// Marks an error as bad usage, which exits 2 as clap's own errors do.
#[derive(Debug)]
struct Usage(String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// What `--session` may name from inside a session. A command that changes state, or that prints what
/// was said, keeps to its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    AnySession,
    OwnSession,
}

pub fn main() -> ExitCode {
    // The status line is redrawn all day, so it does without building the parser.
    let result = if std::env::args_os().skip(1).eq(["statusline"]) {
        statusline::run(false)
    } else {
        run(Cli::parse())
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    out::complain(&format!("{error:#}"));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

fn run(cli: Cli) -> Result<()> {
    let out = &Out { json: cli.json };
    let any = || workplace(cli.session.clone(), Reach::AnySession);
    let own = || workplace(cli.session.clone(), Reach::OwnSession);
    match cli.verb {
        Verb::Status(arguments) => status::run(&any()?, &arguments, out),
        Verb::Log => log::run(&any()?, out),
        Verb::Count(arguments) => steer::count(&own()?, &arguments, out),
        Verb::Role(arguments) => steer::role(&own()?, arguments, out),
        Verb::Item(verb) => item::run(&if verb.only_reads() { any() } else { own() }?, verb, out),
        Verb::Defer => steer::defer(&own()?, out),
        Verb::Mute { undo } => steer::mute(&own()?, !undo, out),
        Verb::Statusline { segment } => statusline::run(segment),
        Verb::Draft { slug } => notes::draft(&own()?, slug, out),
        Verb::Save(arguments) => notes::save(&own()?, arguments, out),
        Verb::List { all } => notes::list(&any()?, all, out),
        Verb::Show { note } => notes::show(&any()?, note.as_deref(), out),
        Verb::Rm { note } => notes::remove(&own()?, &note, out),
        Verb::Restore { name } => notes::restore(&own()?, &name, out),
        Verb::Resume { note, take } => notes::resume(&own()?, note.as_deref(), take, out),
        Verb::Rescue { lost } => notes::rescue(&own()?, lost, out),
        Verb::Recall(arguments) => recall::run(&own()?, &arguments, out),
        Verb::Start { note, timeout } => handover::start(&own()?, note.as_deref(), timeout, out),
        Verb::Cancel => handover::cancel(&own()?, out),
        Verb::Close => handover::close(&own()?, out),
        Verb::Pane(verb) => pane::run(&own()?, verb, out),
        Verb::Dispatch(arguments) => dispatch::run(&any()?, arguments, out),
        Verb::Tokens(arguments) => tokens::run(&any()?, &arguments, out),
        Verb::Install(arguments) => setup::install(&Paths::from_env()?, &arguments, out),
        Verb::Uninstall(arguments) => setup::uninstall(&Paths::from_env()?, &arguments, out),
        Verb::Doctor => setup::doctor(&any()?, out),
        Verb::Config => setup::config(&any()?, out),
        Verb::Completions { shell } => setup::completions(shell),
        Verb::Launch { token } => crate::flow::launch::launch(&token),
        Verb::Detach { arguments } => handover::detach(&arguments),
        Verb::FinishClose { old } => handover::finish_close(old),
    }
}

/// Finds the session by `--session`, else by the environment. Inside a session the project is
/// always that session's own, wherever the command has `cd`ed to and whichever session it names.
fn workplace(named: Option<SessionId>, reach: Reach) -> Result<Workplace> {
    let paths = Paths::from_env()?;
    let own: Option<SessionId> = env::var("CLAUDE_CODE_SESSION_ID")
        .map(|id| id.parse())
        .transpose()
        .context("in CLAUDE_CODE_SESSION_ID")?;
    let inside = own.is_some() && (named.is_none() || named == own);
    ensure!(
        inside || own.is_none() || reach == Reach::AnySession,
        "--session names another session; from inside one session, this command works only on its own"
    );
    let session = named.or(own.clone());
    let recorded =
        own.or(session.clone()).and_then(|session| Ledger::of(&paths, &session).read().ok()?.client.project);
    let project = match recorded.or_else(|| env::path("CLAUDE_PROJECT_DIR")) {
        Some(project) => project,
        None => {
            let here = std::env::current_dir().context("the current folder is gone")?;
            Repository::containing(&here)
                .filter(|_| !here.join(NOTES).is_dir())
                .map_or(here, |repository| repository.root)
        }
    };
    Ok(Workplace::new(paths, project, session, inside))
}

/// Text given on the command line, where `-` stands for stdin.
fn text_or_stdin(text: String) -> Result<String> {
    if text != "-" {
        return Ok(text);
    }
    let bytes = crate::host::file::read_all(std::io::stdin().lock(), 0, crate::host::file::MIB)
        .context("cannot read stdin")?;
    Ok(crate::text::decode(&bytes))
}
