//! `handoff doctor`: tries each part for real, and names what is wrong and what to do.

use super::entries::{self, Entries};
use super::splice::Node;
use super::{read_settings, skills};
use crate::host::paths::Paths;
use crate::host::{env, faults, run};
use crate::ledger::Ledger;
use crate::mux;
use crate::rules::policy::POST;
use crate::settings::{self, Settings};
use anyhow::{Context, Result, ensure};
use chrono::{TimeDelta, Utc};
use serde::Serialize;
use serde_json::{Value, json};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const RECENT_LEDGERS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Ok,
    Warning,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub grade: Grade,
    pub check: &'static str,
    pub message: String,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, grade: Grade, check: &'static str, message: impl Into<String>) {
        self.0.push(Finding { grade, check, message: message.into() });
    }

    fn result(&mut self, check: &'static str, result: Result<String>) {
        match result {
            Ok(message) => self.add(Grade::Ok, check, message),
            Err(error) => self.add(Grade::Problem, check, format!("{error:#}")),
        }
    }
}

pub fn examine(paths: &Paths, project: &Path, settings: &Settings) -> Vec<Finding> {
    let mut findings = Findings::default();
    let installed =
        installed(paths, &mut findings).with_context(|| paths.client_settings().display().to_string());
    findings.result("install", installed);
    for (name, text) in skills::SKILLS {
        match skills::installed_text(&skills::folder(paths, name)) {
            None => findings.add(
                Grade::Problem,
                "skills",
                format!("the {name} skill is missing; run `handoff install`"),
            ),
            Some(found) if found != text.as_bytes() => findings.add(
                Grade::Warning,
                "skills",
                format!("the {name} skill is not this release's; `handoff install` replaces it"),
            ),
            Some(_) => {}
        }
    }
    findings.result("state", writable(paths));
    ledgers(paths, &mut findings);
    for problem in &settings.problems {
        findings.add(Grade::Problem, "settings", problem.to_string());
    }
    client_settings(paths, project, &mut findings);
    match faults::since(paths, Utc::now() - TimeDelta::days(7)) {
        Ok(logged) if logged.is_empty() => {
            findings.add(Grade::Ok, "faults", "none logged in the last 7 days")
        }
        Ok(logged) => findings.add(
            Grade::Warning,
            "faults",
            format!(
                "{} in the last 7 days, in {}; the latest:\n{}",
                logged.len(),
                paths.faults().display(),
                logged[logged.len().saturating_sub(5)..].join("\n")
            ),
        ),
        Err(error) => findings.add(Grade::Problem, "faults", format!("{error:#}")),
    }
    multiplexer(paths, settings, &mut findings);
    findings.0
}

fn installed(paths: &Paths, findings: &mut Findings) -> Result<String> {
    let text = read_settings(paths)?
        .filter(|text| !text.trim().is_empty())
        .context("handoff is not installed; run `handoff install`")?;
    for hook in entries::our_hooks(&text, &Node::parse(&text)?) {
        let tried = try_hook(&hook.command, &hook.event).with_context(|| {
            format!("the {} hook, {}, does not work; run `handoff install`", hook.event, hook.command)
        });
        findings.result("hooks", tried.map(|()| format!("{} ran", hook.event)));
    }
    let missing = Entries::new(paths).missing(&text)?;

    ensure!(missing.is_empty(), "{}; run `handoff install`", crate::text::clip(&missing.join("; "), 300));
    Ok("the hooks and permission rules are in settings.json".into())
}

/// In a scratch folder. A hook exits 0 whatever happens, so it is judged by what it leaves.
fn try_hook(command: &str, event: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let paths = Paths { home: scratch.path().into(), config: scratch.path().join("config") };
    let is_gate = event == "PreToolUse";
    let url = "https://github.com/acme/app/issues/1";
    let input = json!({
        "session_id": "doctor", "hook_event_name": event, "cwd": paths.home, "prompt": "hello",
        "tool_name": if is_gate { "Agent" } else { "Bash" },
        "error": url, "tool_input": {"command": "gh issue create"}, "tool_response": {"stdout": url},
    });
    let mut hook = Command::new(command);
    hook.env_clear()
        .env("HOME", &paths.home)
        .env("CLAUDE_CONFIG_DIR", &paths.config)
        .env("HANDOFF_STRICT", "1");
    let said = run::run(&mut hook, &input.to_string(), Duration::from_secs(10))?.output("it")?;
    let state = Ledger::of(&paths, &"doctor".parse()?).read()?;
    let worked = if is_gate {
        said.contains("deny")
    } else {
        state.last_event.is_some() && state.count(POST) == u64::from(event.starts_with("PostToolUse"))
    };
    ensure!(
        worked,
        "it ran and recorded nothing {}",
        faults::since(&paths, chrono::DateTime::UNIX_EPOCH)?.join(" ")
    );
    Ok(())
}

fn writable(paths: &Paths) -> Result<String> {
    let folder = Some(paths.sessions())
        .filter(|folder| folder.symlink_metadata().is_ok())
        .unwrap_or_else(|| paths.root());
    let probe = || -> Result<()> {
        // The superuser could write there anyway, and the hooks may run as someone else.
        ensure!(folder.metadata()?.permissions().mode() & 0o200 != 0, "it is read-only");
        let mut probe = tempfile::tempfile_in(&folder)?;
        probe.write_all(&[b'\n'; 64 << 10])?;
        Ok(probe.sync_all()?)
    };
    probe().with_context(|| {
        format!(
            "nothing is being counted, because {} cannot be written; check its permissions and the free \
             space on its disk",
            folder.display()
        )
    })?;
    Ok(format!("{} can be written", folder.display()))
}

fn ledgers(paths: &Paths, findings: &mut Findings) {
    for ledger in Ledger::all(paths).unwrap_or_default().iter().take(RECENT_LEDGERS) {
        match ledger
            .lock(Duration::from_millis(500))
            .and_then(|lock| Ok((lock.is_some(), ledger.unreadable_lines()?)))
        {
            Err(error) => findings.add(Grade::Problem, "ledgers", format!("{error:#}")),
            Ok((false, _)) => findings.add(
                Grade::Problem,
                "ledgers",
                format!(
                    "{}. Events wait beside it and nothing is suggested; end that process (`lsof` names it)",
                    ledger.stuck()
                ),
            ),
            Ok((true, 0)) => {}
            Ok((true, lines)) => findings.add(
                Grade::Warning,
                "ledgers",
                format!(
                    "{} has {} (torn by a crash or a full disk, or from a later release); the rest is read",
                    ledger.path.display(),
                    crate::text::plural(lines, "unreadable line")
                ),
            ),
        }
    }
}

fn client_settings(paths: &Paths, project: &Path, findings: &mut Findings) {
    if env::is_on("HANDOFF_DISABLE") {
        findings.add(Grade::Warning, "settings", "HANDOFF_DISABLE is set, so the hooks do nothing");
    }
    if settings::client::mentioning(paths, project, "disableAllHooks")
        .iter()
        .any(|file| file["disableAllHooks"] == true)
    {
        findings.add(
            Grade::Problem,
            "settings",
            "disableAllHooks is on in Claude Code's settings, so no hook runs",
        );
    }
    for file in settings::client::mentioning(paths, project, "permissions") {
        for list in ["deny", "ask"] {
            for rule in file["permissions"][list]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .filter(|rule| outranks_ours(rule))
            {
                findings.add(
                    Grade::Warning,
                    "permissions",
                    format!("the {list} rule {rule} outranks ours, so a handoff cannot run unattended"),
                );
            }
        }
    }
    if settings::client::mentioning(paths, project, "sandbox")
        .iter()
        .any(|file| file["sandbox"]["enabled"] == true)
    {
        let advice = format!(
            "the sandbox is on: add {} and {} to sandbox.filesystem.allowWrite, and `handoff start` and \
             `handoff close`, which reach the multiplexer, to sandbox.excludedCommands",
            paths.root().display(),
            paths.drafts().display()
        );
        findings.add(Grade::Warning, "sandbox", advice);
    }
}

fn outranks_ours(rule: &str) -> bool {
    ["Bash", "Bash(*)", "Bash(handoff *)", "Bash(handoff:*)", "Skill", "Write", "Edit"].contains(&rule)
        || entries::rules().iter().any(|ours| ours == rule)
}

fn multiplexer(paths: &Paths, settings: &Settings, findings: &mut Findings) {
    let places = env::places();
    if places.is_empty() {
        return findings.add(
            Grade::Ok,
            "multiplexer",
            "not in tmux or herdr, so a handoff goes on by /clear",
        );
    }
    for place in places {
        let live = mux::connect(&place.server).inspect(&place.pane).and_then(|live| {
            live.with_context(|| format!("{} has no pane {:?}", place.server.kind(), place.pane))
        });
        findings.result("multiplexer", live.map(|live| format!("in {}", live.pane)));
    }
    if run::find(paths.expand(&settings.start.program)).is_none() {
        findings.add(
            Grade::Warning,
            "multiplexer",
            format!(
                "`{}` is not on PATH, so no successor can start; set start.program",
                settings.start.program
            ),
        );
    }
}
