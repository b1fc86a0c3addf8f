//! `handoff dispatch`.

use super::out::{Out, table};
use super::verify::Verify;
use super::{Usage, text_or_stdin};
use crate::dispatch::{Change, Dispatch, Status, Workspace};
use crate::flow::Workplace;
use crate::rules::gate::{Route, Work, hand_for};
use anyhow::Result;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub const EXAMPLES: &str = "\
Examples:
  handoff dispatch route --write 300
  handoff dispatch init --goal 'CSV export'
  handoff dispatch new csv-writer
  handoff dispatch set 1 running
  handoff dispatch set 1 returned --evidence - < report.txt
  handoff dispatch verify 1
  handoff dispatch set 1 accepted";

#[derive(Debug, clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    verb: Verb,
    /// The folder of STATE.md and dispatch/; by default the nearest one, else the project
    #[arg(long, global = true)]
    dir: Option<PathBuf>,
}

#[derive(Debug, clap::Subcommand)]
enum Verb {
    /// Make STATE.md and dispatch/
    Init {
        /// The same as --dir
        folder: Option<PathBuf>,
        #[arg(long)]
        goal: Option<String>,
    },
    /// Say whether a piece of work is worth a dispatch file
    Route(Size),
    /// Make the next numbered dispatch file
    New {
        name: String,
        /// Who does it; by default, a subagent on the strongest model below the lead
        #[arg(long)]
        channel: Option<String>,
        /// Where the work and its Verify block run; by default, the project
        #[arg(long, visible_alias = "workspace", value_name = "DIR")]
        workdir: Option<PathBuf>,
    },
    /// List the dispatches
    List,
    /// Change a dispatch's status, in its file and in STATE.md
    Set {
        /// A path, number or name
        file: String,
        /// pending, running, returned, accepted, rework or abandoned
        status: Status,
        /// Add this under Returned Evidence; - for stdin
        #[arg(long, value_name = "TEXT")]
        evidence: Option<String>,
        /// Why; it goes under Rework or Adjudication
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
    },
    /// Run a dispatch's Verify block. Exit 0: all passed; 1: one failed; 2: nothing could be run
    Verify(Verify),
    /// Print STATE.md and every dispatch that is not yet accepted
    Resume,
}

#[derive(Debug, clap::Args)]
struct Size {
    /// Lines to write
    #[arg(long, visible_alias = "lines", default_value_t = 0)]
    write: u32,
    /// Lines to read
    #[arg(long, default_value_t = 0)]
    read: u32,
    #[arg(long, default_value_t = 0)]
    minutes: u32,
    /// It must outlive this session
    #[arg(long)]
    outlives: bool,
    /// It is one of several
    #[arg(long)]
    several: bool,
    /// It changes files in parallel with other work
    #[arg(long)]
    parallel: bool,
    /// It spans repositories
    #[arg(long)]
    cross_repo: bool,
    /// It is a second opinion
    #[arg(long)]
    second_opinion: bool,
}

pub fn run(place: &Workplace, arguments: Arguments, out: &Out) -> Result<()> {
    let nearest = || {
        std::env::current_dir()
            .ok()?
            .ancestors()
            .find(|folder| Workspace::find(folder).is_ok())
            .map(Path::to_owned)
    };
    let root = arguments.dir.clone().or_else(nearest).unwrap_or_else(|| place.dispatch_folder());
    let hand = hand_for(place.state()?.client.model.as_deref());
    match arguments.verb {
        Verb::Init { folder, goal } => {
            let (workspace, is_new) = Workspace::init(
                &folder.or(arguments.dir).unwrap_or_else(|| place.dispatch_folder()),
                goal.as_deref(),
            )?;
            out.report(&json!({"path": workspace.board(), "created": is_new}), || {
                format!(
                    "{} {}",
                    if is_new { "Made" } else { "Kept the existing" },
                    workspace.board().display()
                )
            })
        }
        Verb::Route(size) => route(size, hand, out),
        Verb::New { name, channel, workdir } => {
            let workspace = Workspace::find(&root)?;
            let is_the_project = workspace.root == place.project
                || !workspace.root.starts_with(&place.project) && place.settings.dispatch_folder.is_none();
            let workdir = workdir.map(std::path::absolute).transpose()?.unwrap_or_else(|| {
                if is_the_project { workspace.root.clone() } else { place.project.clone() }
            });
            let path = workspace.create(
                &name,
                &channel.unwrap_or_else(|| format!("subagent, model {hand}")),
                &workdir.to_string_lossy(),
            )?;
            out.report(&json!({"path": path}), || path.display().to_string())
        }
        Verb::List => {
            let all = Workspace::find(&root)?.dispatches()?;
            let row = |dispatch: &Dispatch| {
                [dispatch.name(), dispatch.status_name(), dispatch.header("Channel").unwrap_or("-").into()]
            };
            out.styled(&all.iter().map(summary).collect::<Vec<_>>(), || {
                if all.is_empty() {
                    "No dispatches yet.".into()
                } else {
                    table(["DISPATCH", "STATUS", "CHANNEL"], all.iter().map(row))
                }
            })
        }
        Verb::Set { file, status, evidence, note } => {
            let dispatch = find(&root, &file)?;
            let workspace = Workspace::around(&dispatch).ok_or_else(|| {
                anyhow::anyhow!(
                    "{file} is not in a workspace's dispatch/ folder; run `handoff dispatch init`"
                )
            })?;
            let status = workspace.set(
                &dispatch.path,
                Change { status, evidence: evidence.map(text_or_stdin).transpose()?, note },
            )?;
            out.report(&json!({"path": dispatch.path, "status": status.to_string()}), || {
                format!("{} is {status}", dispatch.name())
            })
        }
        Verb::Verify(verify) => verify.run(&place.paths, &root, out),
        Verb::Resume => {
            let workspace = Workspace::find(&root)?;
            let (board, mut open) = (workspace.board_text()?, workspace.dispatches()?);
            open.retain(|dispatch| !dispatch.status().is_ok_and(|status| status == Status::Accepted));
            let whole = |dispatch: &Dispatch| {
                let mut value = summary(dispatch);
                value["text"] = json!(dispatch.text);
                value
            };
            let value = json!({"state": board, "dispatches": open.iter().map(whole).collect::<Vec<_>>()});
            let files = [(workspace.board(), &board)]
                .into_iter()
                .chain(open.iter().map(|dispatch| (dispatch.path.clone(), &dispatch.text)));
            out.report(&value, || {
                files
                    .map(|(path, text)| format!("==> {} <==\n{}\n", path.display(), text.trim_end()))
                    .collect::<Vec<_>>()
                    .join("\n")
            })
        }
    }
}

fn summary(dispatch: &Dispatch) -> Value {
    json!({
        "name": dispatch.name(),
        "path": dispatch.path,
        "status": dispatch.status_name(),
        "channel": dispatch.header("Channel"),
        "workspace": dispatch.header("Workspace"),
    })
}

pub fn find(root: &Path, reference: &str) -> Result<Dispatch> {
    let by_name = Workspace::find(root)
        .ok()
        .filter(|_| !Path::new(reference).is_file())
        .and_then(|workspace| workspace.path_of(reference.strip_prefix("dispatch/").unwrap_or(reference)));
    Workspace::read(&by_name.unwrap_or_else(|| reference.into()))
        .map_err(|error| Usage(format!("{error:#}")).into())
}

fn route(size: Size, hand: &str, out: &Out) -> Result<()> {
    let work = Work {
        lines_written: size.write,
        lines_read: size.read,
        minutes: size.minutes,
        outlives_session: size.outlives,
        one_of_several: size.several,
        parallel: size.parallel,
        across_repositories: size.cross_repo,
        second_opinion: size.second_opinion,
    };
    let (route, reason) = work.route();
    let channel = if work.channel() == "subagent" {
        format!("a subagent with model {hand}")
    } else {
        work.channel().to_owned()
    };
    out.report(&json!({"route": route, "reason": reason, "channel": work.channel(), "model": hand}), || {
        match route {
            Route::Lead => format!("lead: edit it yourself, as {reason}."),
            Route::Inline => format!("inline: do it solo, or give {channel} an inline prompt, as {reason}."),
            Route::Dispatch => format!(
                "dispatch: write a spec with `handoff dispatch new NAME`, for {channel}, as {reason}."
            ),
        }
    })
}
