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

use crate::flow::Workplace;
use crate::host::env;
use crate::host::git::Repository;
use crate::host::paths::Paths;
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

pub fn main() -> ExitCode {
    // The status line is redrawn all day, and building the parser would be a fifth of its time.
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
    let reading = || workplace(cli.session.clone(), false);
    let changing = || workplace(cli.session.clone(), true);
    match cli.verb {
        Verb::Status(arguments) => status::run(&reading()?, &arguments, out),
        Verb::Log => log::run(&reading()?, out),
        Verb::Count(arguments) => steer::count(&changing()?, &arguments, out),
        Verb::Role(arguments) => steer::role(&changing()?, arguments, out),
        Verb::Item(verb) => item::run(&if verb.only_reads() { reading() } else { changing() }?, verb, out),
        Verb::Defer => steer::defer(&changing()?, out),
        Verb::Mute { undo } => steer::mute(&changing()?, !undo, out),
        Verb::Statusline { segment } => statusline::run(segment),
        Verb::Draft { slug } => notes::draft(&changing()?, slug, out),
        Verb::Save(arguments) => notes::save(&changing()?, arguments, out),
        Verb::List { all } => notes::list(&reading()?, all, out),
        Verb::Show { note } => notes::show(&reading()?, note.as_deref(), out),
        Verb::Rm { note } => notes::remove(&changing()?, &note, out),
        Verb::Restore { name } => notes::restore(&changing()?, &name, out),
        Verb::Resume { note, take } => notes::resume(&changing()?, note.as_deref(), take, out),
        Verb::Rescue { lost } => notes::rescue(&changing()?, lost, out),
        Verb::Recall(arguments) => recall::run(&changing()?, &arguments, out),
        Verb::Start { note, timeout } => handover::start(&changing()?, note.as_deref(), timeout, out),
        Verb::Cancel => handover::cancel(&changing()?, out),
        Verb::Close => handover::close(&changing()?, out),
        Verb::Pane(verb) => pane::run(&changing()?, verb, out),
        Verb::Dispatch(arguments) => dispatch::run(&reading()?, arguments, out),
        Verb::Tokens(arguments) => tokens::run(&reading()?, &arguments, out),
        Verb::Install(arguments) => setup::install(&Paths::from_env()?, &arguments, out),
        Verb::Uninstall(arguments) => setup::uninstall(&Paths::from_env()?, &arguments, out),
        Verb::Doctor => setup::doctor(&reading()?, out),
        Verb::Config => setup::config(&reading()?, out),
        Verb::Completions { shell } => setup::completions(shell),
        Verb::Launch { token } => crate::flow::launch::launch(&token),
        Verb::Detach { arguments } => handover::detach(&arguments),
        Verb::FinishClose { old } => handover::finish_close(old),
    }
}

/// Finds the session by `--session`, else by the environment. Inside a session the project is
/// always that session's own, wherever the command has `cd`ed to and whichever session it names.
fn workplace(named: Option<SessionId>, must_be_own: bool) -> Result<Workplace> {
    let paths = Paths::from_env()?;
    let own: Option<SessionId> = env::var("CLAUDE_CODE_SESSION_ID")
        .map(|id| id.parse())
        .transpose()
        .context("in CLAUDE_CODE_SESSION_ID")?;
    let inside = own.is_some() && (named.is_none() || named == own);
    ensure!(
        inside || own.is_none() || !must_be_own,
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
                .filter(|_| !here.join(".claude/handoffs").is_dir())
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
