//! Every setting: its name, who may set it, and the values it takes.

use super::{Scope, Settings};
use crate::host::paths::NOTES;
use crate::rules::gate::Gate;
use crate::rules::policy::{CLOSE, Counter, POST};
use crate::rules::role::Role;
use serde_json::{Value, json};
use std::ops::RangeInclusive;
use toml::de::DeValue;

const GATES: [(&str, Gate); 3] = [("off", Gate::Off), ("nudge", Gate::Nudge), ("strict", Gate::Strict)];
const ON_DUE: [(&str, bool); 2] = [("suggest", false), ("start", true)];
const COUNTS: RangeInclusive<u64> = 1..=1_000_000;
const MOST_COUNTERS: usize = 32;

/// The rest of a sentence that starts with the key.
type Refusal = String;

pub fn set(settings: &mut Settings, key: &[&str], value: &DeValue, scope: Scope) -> Result<(), Refusal> {
    let policy = &mut settings.policy;
    let users = || {
        if scope == Scope::User {
            Ok(())
        } else {
            Err("may be set only in your own config.toml, not by a project".to_owned())
        }
    };
    match *key {
        ["thresholds", name @ (POST | CLOSE)] => {
            policy.counters.entry(name.into()).or_default().threshold = level(value, COUNTS)?
        }
        ["thresholds", "context"] => policy.context = level(value, 1..=100)?,
        ["thresholds", "urgent"] => policy.urgent = level(value, 1..=100)?,
        ["context", "window"] => policy.window = Some(number(value, 50_000..=100_000_000)?),
        ["counters", name, field @ ("command" | "output" | "threshold")] => {
            // The name is shown to the model, so a project must not be able to put a sentence in it.
            let is_word = (1..=24).contains(&name.len())
                && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-');
            if !is_word || (policy.counters.len() >= MOST_COUNTERS && !policy.counters.contains_key(name)) {
                return Err(format!(
                    "needs a name of at most 24 letters, digits, '-' or '_', and there may be \
                     {MOST_COUNTERS} counters"
                ));
            }
            let mut counter: Counter = policy.counters.get(name).cloned().unwrap_or_default();
            match field {
                "command" => counter.command = string(value)?.split_whitespace().map(str::to_owned).collect(),
                "output" => counter.output = Some(string(value)?),
                _ => counter.threshold = level(value, COUNTS)?,
            }
            policy.counters.insert(name.into(), counter);
        }
        ["dispatch", "gate"] => settings.gate = choice(value, &GATES)?,
        ["dispatch", "folder"] => settings.dispatch_folder = Some(users().and_then(|()| string(value))?),
        ["on_due", "context"] => policy.context_starts = users().and_then(|()| choice(value, &ON_DUE))?,
        ["on_due", role] if role.parse::<Role>().is_ok() => {
            let (role, starts) = (role.parse::<Role>()?, users().and_then(|()| choice(value, &ON_DUE))?);
            policy.starting_roles.retain(|&other| other != role);
            policy.starting_roles.extend(starts.then_some(role));
        }
        ["notes", "folder"] => settings.notes_folder = Some(users().and_then(|()| string(value))?),
        ["start", "program"] => settings.start.program = users().and_then(|()| string(value))?,
        ["start", "args"] => settings.start.args = users().and_then(|()| strings(value))?,
        ["start", "env"] => settings.start.env = users().and_then(|()| strings(value))?,
        ["start", "timeout"] => settings.start.timeout = users().and_then(|()| number(value, 1..=3600))?,
        ["operator", "closing_steps"] => settings.closing_steps = users().and_then(|()| strings(value))?,
        ["panes", "sweep_on_stop"] => {
            settings.sweep_on_stop =
                users().and_then(|()| value.as_bool().ok_or_else(|| wanted("true or false", value)))?
        }
        _ => return Err(unknown(key)),
    }
    Ok(())
}

/// Each setting with the value in force.
pub fn in_force(settings: &Settings) -> Vec<(String, Value)> {
    let policy = &settings.policy;
    let level = |level: Option<u64>| level.map_or(json!(false), Value::from);
    let on_due = |starts: bool| json!(ON_DUE[usize::from(starts)].0);
    let mut all = Vec::new();
    for (name, counter) in &policy.counters {
        let built_in = name == POST || name == CLOSE;
        all.push((
            if built_in { format!("thresholds.{name}") } else { format!("counters.{name}.threshold") },
            level(counter.threshold),
        ));
        if !built_in || !counter.command.is_empty() {
            all.push((format!("counters.{name}.command"), json!(counter.command.join(" "))));
            all.push((format!("counters.{name}.output"), json!(counter.output)));
        }
    }
    all.extend(
        Role::ALL.map(|role| (format!("on_due.{role}"), on_due(policy.starting_roles.contains(&role)))),
    );
    let fixed = [
        ("thresholds.context", level(policy.context)),
        ("thresholds.urgent", level(policy.urgent)),
        ("context.window", json!(policy.window)),
        ("on_due.context", on_due(policy.context_starts)),
        ("notes.folder", json!(settings.notes_folder.as_deref().unwrap_or(NOTES))),
        ("start.program", json!(settings.start.program)),
        ("start.args", json!(settings.start.args)),
        ("start.env", json!(settings.start.env)),
        ("start.timeout", json!(settings.start.timeout)),
        ("operator.closing_steps", json!(settings.closing_steps)),
        ("panes.sweep_on_stop", json!(settings.sweep_on_stop)),
        ("dispatch.gate", json!(GATES.iter().find(|(_, gate)| *gate == settings.gate).map(|(name, _)| name))),
        ("dispatch.folder", json!(settings.dispatch_folder.as_deref().unwrap_or("."))),
    ];
    all.extend(fixed.map(|(key, value)| (key.to_owned(), value)));
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all
}

fn unknown(key: &[&str]) -> Refusal {
    if key[0] == "counters" {
        return "is not a setting; a [counters.NAME] table takes command, threshold and output".into();
    }
    let typed = crate::text::clip(&key.join("."), 60).to_lowercase();
    let distance = |known: &String| {
        strsim::levenshtein(&typed, known)
            .min(known.rsplit('.').next().map_or(usize::MAX, |last| strsim::levenshtein(&typed, last)))
    };
    match in_force(&Settings::default())
        .into_iter()
        .map(|(known, _)| known)
        .min_by_key(distance)
        .filter(|known| distance(known) <= 3)
    {
        Some(known) => format!("is not a setting; did you mean `{known}`?"),
        None => "is not a setting; `handoff config` lists them".into(),
    }
}

fn wanted(what: &str, value: &DeValue) -> Refusal {
    let found = match value {
        DeValue::Integer(number) => number.to_string(),
        DeValue::String(text) => format!("{text:?}"),
        other => format!("this {}", other.type_str()),
    };
    format!("takes {what}, not {}", crate::text::clip(&found, 30))
}

fn integer(value: &DeValue) -> Option<u64> {
    value.as_integer().and_then(|integer| u64::from_str_radix(integer.as_str(), integer.radix()).ok())
}

fn number(value: &DeValue, range: RangeInclusive<u64>) -> Result<u64, Refusal> {
    integer(value)
        .filter(|number| range.contains(number))
        .ok_or_else(|| wanted(&format!("a whole number from {} to {}", range.start(), range.end()), value))
}

/// A number, or off: `false`, `0` or `"off"`.
fn level(value: &DeValue, range: RangeInclusive<u64>) -> Result<Option<u64>, Refusal> {
    if value.as_bool() == Some(false) || value.as_str() == Some("off") || integer(value) == Some(0) {
        return Ok(None);
    }
    number(value, range).map(Some).map_err(|refusal| format!("{refusal}; false switches it off"))
}

fn string(value: &DeValue) -> Result<String, Refusal> {
    value
        .as_str()
        .filter(|text| !text.trim().is_empty())
        .map(str::to_owned)
        .ok_or_else(|| wanted("some text, in quotes", value))
}

fn strings(value: &DeValue) -> Result<Vec<String>, Refusal> {
    let list = value
        .as_array()
        .and_then(|list| list.iter().map(|entry| entry.get_ref().as_str().map(str::to_owned)).collect());
    list.ok_or_else(|| wanted("a list of quoted texts", value))
}

fn choice<T: Copy>(value: &DeValue, choices: &[(&str, T)]) -> Result<T, Refusal> {
    let chosen = choices
        .iter()
        .find(|(name, _)| value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(name)));
    let names = || choices.iter().map(|(name, _)| format!("{name:?}")).collect::<Vec<_>>().join(" or ");
    chosen.map(|&(_, choice)| choice).ok_or_else(|| wanted(&names(), value))
}
