//! `handoff install`, `uninstall`, `doctor`, `config` and `completions`.

use super::args::Cli;
use super::out::{self, BAD, GOOD, Out, WARNING, paint, table};
use crate::flow::Workplace;
use crate::host::paths::Paths;
use crate::install::doctor::{self, Finding, Grade};
use crate::install::entries::{self, Entries};
use crate::install::{self, Log};
use crate::text::{plural, printable};
use anyhow::{Result, ensure};
use clap::CommandFactory;
use serde_json::json;

#[derive(Debug, clap::Args)]
pub struct Install {
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave settings.json alone, and print the entries for it
    #[arg(long)]
    no_settings: bool,
}

#[derive(Debug, clap::Args)]
pub struct Uninstall {
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove the ledgers too; notes always stay
    #[arg(long)]
    purge: bool,
}

pub fn install(paths: &Paths, arguments: &Install, out: &Out) -> Result<()> {
    let mut log = Log { dry_run: arguments.dry_run, ..Log::default() };
    install::install(paths, !arguments.no_settings, &mut log)?;
    if arguments.no_settings {
        out::warn_of(&log.remarks);
        out::warn(&format!(
            "nothing runs until these entries are merged into {}",
            paths.client_settings().display()
        ));
        return out::raw(&Entries::new(paths).add("")?.0);
    }
    log.remarks.push(format!("Allowed without a prompt:\n  {}", entries::rules().join("\n  ")));
    log.remarks.extend(
        (!log.dry_run).then(|| {
            "Start a new Claude Code session to use it. `handoff doctor` checks the install.".into()
        }),
    );
    report(&log, "Already installed; nothing changed.", out)
}

pub fn uninstall(paths: &Paths, arguments: &Uninstall, out: &Out) -> Result<()> {
    let mut log = Log { dry_run: arguments.dry_run, ..Log::default() };
    install::uninstall(paths, arguments.purge, &mut log)?;
    report(&log, "Not installed; nothing changed.", out)
}

fn report(log: &Log, unchanged: &str, out: &Out) -> Result<()> {
    out.report(&json!({"dry_run": log.dry_run, "changes": log.changes, "remarks": log.remarks}), || {
        let changes = if log.changes.is_empty() {
            unchanged.to_owned()
        } else {
            format!("{}:\n  {}", if log.dry_run { "Would" } else { "Done" }, log.changes.join("\n  "))
        };
        [changes].iter().chain(&log.remarks).cloned().collect::<Vec<_>>().join("\n")
    })
}

pub fn doctor(place: &Workplace, out: &Out) -> Result<()> {
    let findings = doctor::examine(&place.paths, &place.project, &place.settings);
    let problems = findings.iter().filter(|finding| finding.grade == Grade::Problem).count();
    let line = |finding: &Finding| {
        let grade = match finding.grade {
            Grade::Ok => paint(GOOD, "ok     "),
            Grade::Warning => paint(WARNING, "warning"),
            Grade::Problem => paint(BAD, "problem"),
        };
        format!(
            "{grade} {:<12}{}\n",
            finding.check,
            printable(&finding.message).replace('\n', "\n          ")
        )
    };
    out.styled(&json!({"ok": problems == 0, "findings": findings}), || findings.iter().map(line).collect())?;
    ensure!(problems == 0, "{} found", plural(problems, "problem"));
    Ok(())
}

pub fn config(place: &Workplace, out: &Out) -> Result<()> {
    let settings = &place.settings;
    out::warn_of(&settings.problems);
    let origin = |key: &str| {
        let other_spelling = key.strip_prefix("thresholds.").map(|name| format!("counters.{name}.threshold"));
        settings
            .origins
            .iter()
            .rfind(|(set, _)| set == key || Some(set) == other_spelling.as_ref())
            .map_or("default", |(_, origin)| origin)
    };
    let all = crate::settings::in_force(settings);
    let value: serde_json::Map<_, _> =
        all.iter().map(|(key, value)| (key.clone(), json!({"value": value, "from": origin(key)}))).collect();
    out.styled(&value, || {
        table(
            ["SETTING", "VALUE", "FROM"],
            all.iter().map(|(key, value)| {
                [
                    key.clone(),
                    if value.is_null() { "not set".into() } else { value.to_string() },
                    origin(key).into(),
                ]
            }),
        )
    })
}

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "handoff", &mut script);
    out::raw(&String::from_utf8(script)?)
}
