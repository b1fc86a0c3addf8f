//! What `doctor` needs to know about this client: sample events, and settings that get in our way.

use super::{NAMES, settings};
use crate::harness::{Grade, InstalledHook};
use crate::say::doctor as say;
use crate::store::Paths;
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

/// Rules that cover ours, so that as an `ask` or `deny` rule each would win over them.
const BROAD_RULES: [&str; 7] =
    ["Bash", "Bash(*)", "Bash(handoff *)", "Bash(handoff:*)", "Skill", "Write", "Edit"];

pub fn with_sample(event: String, command: &str) -> InstalledHook {
    let is_gate = event == "PreToolUse";
    let url = "https://github.com/acme/app/issues/1";
    let sample = json!({
        "session_id": "doctor", "hook_event_name": event, "prompt": "hello", "notification_type": "permission_prompt",
        "tool_name": if is_gate { "Agent" } else { "Bash" },
        "error": url, "tool_input": {"command": "gh issue create"}, "tool_response": {"stdout": url},
    });
    let posts = if is_gate { None } else { Some(u64::from(event.starts_with("PostToolUse"))) };
    InstalledHook { event, command: Command::new(command), sample: sample.to_string(), posts }
}

pub fn settings(paths: &Paths, project: &Path, our_rules: &[String]) -> Vec<(Grade, &'static str, String)> {
    let mentioning = |key| settings::mentioning(paths, project, key);
    let mut findings = Vec::new();
    if mentioning("disableAllHooks").iter().any(|file| file["disableAllHooks"] == true) {
        findings.push((Grade::Problem, "settings", say::hooks_disabled("disableAllHooks", &NAMES)));
    }
    for file in mentioning("permissions") {
        for list in ["deny", "ask"] {
            for rule in file["permissions"][list].as_array().into_iter().flatten().filter_map(Value::as_str) {
                if BROAD_RULES.contains(&rule) || our_rules.iter().any(|ours| ours == rule) {
                    findings.push((Grade::Warning, "permissions", say::rule_outranks_ours(list, rule)));
                }
            }
        }
    }
    if mentioning("sandbox").iter().any(|file| file["sandbox"]["enabled"] == true) {
        let (writable, excluded) = ("sandbox.filesystem.allowWrite", "sandbox.excludedCommands");
        findings.push((
            Grade::Warning,
            "sandbox",
            say::sandbox_is_on(&paths.root(), &paths.drafts(), writable, excluded),
        ));
    }
    findings
}
