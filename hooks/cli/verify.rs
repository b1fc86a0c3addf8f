//! `handoff dispatch verify`.

use super::Usage;
use super::dispatch::find;
use super::out::{self, BAD, GOOD, Out, paint};
use crate::dispatch::Workspace;
use crate::dispatch::verify::{self, Check, Runner};
use crate::host::git::Repository;
use crate::host::paths::Paths;
use crate::text::{one_line, plural, printable};
use anyhow::{Result, ensure};
use serde_json::json;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Debug, clap::Args)]
pub struct Verify {
    /// A path, number or name
    file: String,
    /// Print the commands and run none
    #[arg(long)]
    dry_run: bool,
    /// In place of the file's Workspace line
    #[arg(long, value_name = "DIR")]
    workdir: Option<PathBuf>,
    /// For each command
    #[arg(long, value_name = "SECS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: u64,
}

impl Verify {
    pub fn run(&self, paths: &Paths, root: &Path, out: &Out) -> Result<()> {
        let dispatch = find(root, &self.file)?;
        let commands = verify::commands(&dispatch.verify_block().unwrap_or_default())?;
        ensure!(
            !commands.is_empty(),
            Usage(format!(
                "{} has no bash block with a command under `## Verify`; add one",
                dispatch.path.display()
            ))
        );
        let workspace = Workspace::around(&dispatch);
        let base =
            workspace.as_ref().map_or_else(std::env::current_dir, |workspace| Ok(workspace.root.clone()))?;
        let named = dispatch.header("Workspace").map(|folder| base.join(paths.expand(folder)));
        let folder = self.workdir.clone().or(named).unwrap_or(base);
        ensure!(
            folder.is_dir(),
            Usage(format!(
                "the workspace {} does not exist, so nothing was run; mend the `> Workspace:` line, or give \
                 --workdir",
                folder.display()
            ))
        );
        if self.dry_run {
            return out.report(&json!({"workdir": folder, "commands": commands}), || {
                format!("Would run in {}:\n$ {}", folder.display(), commands.join("\n$ "))
            });
        }
        let mut runner = Runner::new(&folder, Duration::from_secs(self.timeout))?;
        let mut checks = Vec::new();
        for (at, command) in commands.iter().enumerate() {
            let check = with_progress(
                &format!("[{}/{}] {}", at + 1, commands.len(), one_line(command, 60)),
                |tick| runner.run(command, tick),
            )?;
            if !out.json {
                out::line(&describe(&check))?;
            }
            checks.push(check);
        }
        let failed = checks.iter().filter(|check| !check.passed).count();
        if workspace.map(|workspace| workspace.record_run(&dispatch, failed == 0)).transpose()? == Some(false)
        {
            out::warn(
                "the Verify block was changed after it was sent, so this run cannot support `accepted`",
            );
        }
        let git = git_summary(&folder);
        out.report(
            &json!({"passed": failed == 0, "workdir": folder, "commands": checks, "git": git}),
            || {
                format!(
                    "\n{git}\n{} of {} passed, in {}",
                    checks.len() - failed,
                    checks.len(),
                    folder.display()
                )
            },
        )?;
        ensure!(failed == 0, "{} failed", plural(failed, "command"));
        Ok(())
    }
}

/// On a terminal, shows `label` and the seconds so far while `job` runs.
fn with_progress<T>(label: &str, job: impl FnOnce(&mut dyn FnMut(Duration)) -> T) -> T {
    let mut stderr = Some(std::io::stderr()).filter(IsTerminal::is_terminal);
    let mut draw = |line: &str| {
        if let Some(terminal) = &mut stderr {
            let _ = write!(terminal, "\r\x1b[K{line}");
        }
    };
    let mut shown = None;
    let result = job(&mut |elapsed| {
        if shown.replace(elapsed.as_secs()) != Some(elapsed.as_secs()) {
            draw(&format!("{label} … {} s", elapsed.as_secs()));
        }
    });
    draw("");
    result
}

fn describe(check: &Check) -> String {
    let ending = match check.exit {
        _ if check.timed_out => "timed out after".to_owned(),
        Some(code) => format!("exit {code} in"),
        None => "killed after".to_owned(),
    };
    let verdict = if check.passed { paint(GOOD, "PASS") } else { paint(BAD, "FAIL") };
    let output: String = check.last_lines.lines().flat_map(|line| ["\n     ", line]).collect();
    format!(
        "{verdict} {} ({ending} {:.1} s){output}",
        printable(&check.command).replace('\n', "\n   > "),
        check.seconds
    )
}

fn git_summary(folder: &Path) -> String {
    let Some(repository) = Repository::containing(folder) else { return "git: not a repository".into() };
    let uncommitted = repository.uncommitted();
    let position = format!(
        "git: {} at {}, {} uncommitted",
        repository.branch().as_deref().unwrap_or("detached"),
        repository.head().as_deref().unwrap_or("no commit"),
        plural(uncommitted.len(), "path")
    );
    [position]
        .into_iter()
        .chain(repository.diff_summary())
        .chain(uncommitted.into_iter().take(20))
        .collect::<Vec<_>>()
        .join("\n")
}
