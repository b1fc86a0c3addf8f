//! Our entries in the client's `settings.json`: what they are, and how they are known again.

use super::splice::Key::{Index, Name};
use super::splice::{self, Key, Kind, Node};
use crate::host::paths::{DRAFTS, Paths};
use crate::text::shell_word;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The event, its matcher, the executable, and its time limit in seconds. A successor's first
/// prompt waits up to a minute for the old pane.
const HOOKS: [(&str, Option<&str>, &str, u32); 9] = [
    ("SessionStart", None, "handoff-session", 30),
    ("UserPromptSubmit", None, "handoff-session", 90),
    ("SessionEnd", None, "handoff-session", 5),
    ("PreToolUse", Some("Agent|Task"), "handoff-tool", 10),
    ("PostToolUse", None, "handoff-tool", 10),
    ("PostToolUseFailure", Some("Bash"), "handoff-tool", 10),
    ("Stop", None, "handoff-stop", 15),
    ("StopFailure", None, "handoff-stop", 10),
    ("Interrupt", None, "handoff-stop", 10),
];

/// Each is one that a hook or the skill asks the model to run. None may become a way to run a
/// command, or to reach a file outside the project and the drafts.
const SUBCOMMANDS: [&str; 14] = [
    "draft",
    "save",
    "start",
    "close",
    "cancel",
    "defer",
    "resume",
    "recall",
    "list",
    "show",
    "rm",
    "status",
    "item",
    "pane update",
];

pub fn rules() -> Vec<String> {
    let fixed = ["Skill(handoff)".to_owned(), format!("Read(~/{DRAFTS}/**)"), format!("Edit(~/{DRAFTS}/**)")];
    fixed.into_iter().chain(SUBCOMMANDS.map(|subcommand| format!("Bash(handoff {subcommand} *)"))).collect()
}

#[derive(Clone, Debug, Serialize)]
struct Group {
    #[serde(skip_serializing_if = "Option::is_none")]
    matcher: Option<&'static str>,
    hooks: [Hook; 1],
}

/// With `args`, the client runs the command itself: no shell to start, and no quoting to get wrong.
#[derive(Clone, Debug, Serialize)]
struct Hook {
    #[serde(rename = "type")]
    kind: &'static str,
    command: String,
    args: [&'static str; 0],
    timeout: u32,
}

/// What an install added that cannot be told from the user's own by looking.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Added {
    pub rules: Vec<String>,
    /// The containers that were made, outermost first.
    pub containers: Vec<Vec<String>>,
}

pub struct Entries {
    groups: Vec<(&'static str, Group)>,
    status_line: Value,
}

impl Entries {
    pub fn new(paths: &Paths) -> Self {
        let command = |name: &str| paths.bin().join(name).to_string_lossy().into_owned();
        let group = |(event, matcher, name, timeout)| {
            (
                event,
                Group {
                    matcher,
                    hooks: [Hook { kind: "command", command: command(name), args: [], timeout }],
                },
            )
        };
        Self {
            groups: HOOKS.map(group).into(),
            status_line: json!({"type": "command", "command": format!("{} statusline", shell_word(&command("handoff")))}),
        }
    }

    /// Keeps what the user added to our status line in `text`, such as its padding.
    pub fn keep_status_line_options(&mut self, text: &str) -> Result<()> {
        let text = &or_empty_object(text);
        if let Some(mut found) = status_line_in(text)?.filter(is_our_status_line) {
            found["command"] = self.status_line["command"].take();
            self.status_line = found;
        }
        Ok(())
    }

    /// The text with our entries added.
    pub fn add(&self, text: &str) -> Result<(String, Added)> {
        let (mut text, mut added) = (or_empty_object(text), Added::default());
        let mut ensure_list = |text: &mut String, outer: &str, inner: &str| -> Result<()> {
            for (path, kind, empty) in
                [(&[outer][..], Kind::Object, json!({})), (&[outer, inner], Kind::List, json!([]))]
            {
                let keys = names(path);
                if !Node::parse(text)?.expect(text, &keys, kind)? {
                    *text = splice::append(text, &keys[..keys.len() - 1], path.last().copied(), &empty)?;
                    added.containers.push(path.iter().map(|&name| name.to_owned()).collect());
                }
            }
            Ok(())
        };
        for (event, group) in &self.groups {
            ensure_list(&mut text, "hooks", event)?;
            text = splice::append(&text, &[Name("hooks"), Name(event)], None, group)?;
        }
        ensure_list(&mut text, "permissions", "allow")?;
        for rule in missing_rules(&text, &Node::parse(&text)?) {
            text = splice::append(&text, &ALLOW, None, &rule)?;
            added.rules.push(rule);
        }
        if status_line_in(&text)?.is_none() {
            text = splice::append(&text, &[], Some("statusLine"), &self.status_line)?;
        }
        Ok((text, added))
    }

    /// The hooks and rules that are not as they should be in `text`.
    pub fn missing(&self, text: &str) -> Result<Vec<String>> {
        let text = &or_empty_object(text);
        let root = Node::parse(text)?;
        let has = |event: &str, group: &Group| {
            root.at(&[Name("hooks"), Name(event)])
                .is_some_and(|list| list.members.iter().any(|found| found.value.value(text) == json!(group)))
        };
        let mut missing: Vec<String> = self
            .groups
            .iter()
            .filter(|(event, group)| !has(event, group))
            .map(|(event, _)| format!("the {event} hook is missing or changed"))
            .collect();
        missing.extend(
            (our_hooks(text, &root).len() > self.groups.len())
                .then(|| "a hook is there twice, or left from an earlier release".to_owned()),
        );
        missing
            .extend(missing_rules(text, &root).into_iter().map(|rule| format!("the rule {rule} is missing")));
        Ok(missing)
    }

    /// Whether `text` has no status line, or ours from another folder. A user may do without it.
    pub fn wants_status_line(&self, text: &str) -> Result<bool> {
        let text = &or_empty_object(text);
        Ok(status_line_in(text)?.is_none_or(|found| {
            is_our_status_line(&found) && found["command"] != self.status_line["command"]
        }))
    }
}

const ALLOW: [Key; 2] = [Name("permissions"), Name("allow")];
const STATUS_LINE: [Key; 1] = [Name("statusLine")];

fn names<'a>(path: &[&'a str]) -> Vec<Key<'a>> {
    path.iter().map(|&name| Name(name)).collect()
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{FEFF}').trim().is_empty()
}

fn or_empty_object(text: &str) -> String {
    if is_blank(text) { "{}\n".into() } else { text.into() }
}

fn missing_rules(text: &str, root: &Node) -> Vec<String> {
    let allowed: Vec<Value> =
        root.at(&ALLOW).iter().flat_map(|list| &list.members).map(|rule| rule.value.value(text)).collect();
    rules().into_iter().filter(|rule| !allowed.iter().any(|found| found == rule)).collect()
}

fn status_line_in(text: &str) -> Result<Option<Value>> {
    Ok(Node::parse(text)?.at(&STATUS_LINE).map(|node| node.value(text)))
}

/// Ours is exactly `…/handoff/bin/handoff statusline`; a script that calls it is the user's.
fn is_our_status_line(entry: &Value) -> bool {
    let words = entry["command"].as_str().and_then(shlex::split).unwrap_or_default();
    matches!(&words[..], [program, argument] if program.ends_with("/handoff/bin/handoff") && argument == "statusline")
}

/// A hook of ours, wherever the config folder was when it was installed.
pub struct Found {
    pub event: String,
    pub command: String,
    group: usize,
    index: usize,
    is_alone: bool,
}

pub fn our_hooks(text: &str, root: &Node) -> Vec<Found> {
    let mut found = Vec::new();
    let events = root
        .at(&[Name("hooks")])
        .map_or(&[][..], |hooks| if hooks.kind == Kind::Object { &hooks.members } else { &[] });
    // An event that is listed again further down is dead text to the client, and is left alone.
    for (_, event) in events
        .iter()
        .enumerate()
        .filter(|(at, event)| !events[at + 1..].iter().any(|later| later.name == event.name))
    {
        for (group, hooks) in event
            .value
            .members
            .iter()
            .enumerate()
            .filter_map(|(at, group)| Some((at, group.value.at(&[Name("hooks")])?)))
        {
            for (index, hook) in hooks.members.iter().enumerate() {
                let command = hook.value.value(text)["command"].as_str().unwrap_or_default().to_owned();
                if HOOKS.iter().any(|(_, _, name, _)| command.ends_with(&format!("/handoff/bin/{name}"))) {
                    found.push(Found {
                        event: event.name.clone().unwrap_or_default(),
                        command,
                        group,
                        index,
                        is_alone: hooks.members.len() == 1,
                    });
                }
            }
        }
    }
    found
}

/// The text less our entries, and less the containers that we made if they are empty now.
pub fn remove(text: &str, added: &Added) -> Result<String> {
    let mut text = text.to_owned();
    if is_blank(&text) {
        return Ok(text);
    }
    if status_line_in(&text)?.is_some_and(|found| is_our_status_line(&found)) {
        text = splice::remove(&text, &STATUS_LINE)?;
    }
    for rule in &added.rules {
        let at = Node::parse(&text)?
            .at(&ALLOW)
            .and_then(|list| list.members.iter().rposition(|found| found.value.value(&text) == *rule));
        text = at.map_or(Ok(text.clone()), |at| splice::remove(&text, &[ALLOW[0], ALLOW[1], Index(at)]))?;
    }
    while let Some(hook) = our_hooks(&text, &Node::parse(&text)?).pop() {
        let path = [Name("hooks"), Name(&hook.event), Index(hook.group), Name("hooks"), Index(hook.index)];
        text = splice::remove(&text, if hook.is_alone { &path[..3] } else { &path })?;
    }
    for container in added.containers.iter().rev() {
        let path: Vec<Key> = container.iter().map(|name| Name(name)).collect();
        if Node::parse(&text)?
            .at(&path)
            .is_some_and(|node| node.kind != Kind::Other && node.members.is_empty())
        {
            text = splice::remove(&text, &path)?;
        }
    }
    Ok(text)
}
