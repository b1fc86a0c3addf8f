//! The arguments and the environment with which a client is started.

use super::flags::{self, Flag};
use super::{settings, tasks};
use crate::harness::{CommandLine, LaunchOptions};
use crate::os::file::{self};
use crate::store::Paths;
use crate::text::digest;
use anyhow::Result;
use serde_json::{Value, json};
use std::path::Path;

pub const SESSION_VARIABLES: &[&str] = &[
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_NOTES_DIR",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_EXECPATH",
    "CLAUDE_CODE_MESSAGING_SOCKET",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_PERSONS_COREDUMP_FILTER",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_STARTER_READS_FOLDER_SETTINGS",
    "CLAUDE_EFFORT",
    "CLAUDE_ENV_FILE",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
];

const SKIP_PERMISSIONS: &str = "--dangerously-skip-permissions";
const MAY_SKIP_PERMISSIONS: &str = "--allow-dangerously-skip-permissions";

pub const SETTING_PREFIXES: &[&str] = &[
    "ANTHROPIC_",
    "API_",
    "BASH_DEFAULT_",
    "BASH_MAX_",
    "CLAUDE_",
    "DISABLE_",
    "ENABLE_",
    "MAX_",
    "MCP_",
    "VERTEX_",
];

pub fn command_line(paths: &Paths, folder: &Path, options: &LaunchOptions) -> Result<CommandLine> {
    let mut line = CommandLine::default();
    let old = inherited_flags(folder, options);
    let old_value = |name| flags::value_of(&old, name).map(str::to_owned);
    let alias =
        old_value("--model").or_else(|| options.predecessor.as_ref().and(settings::model(paths, folder)));
    let permission_mode = options.permission_mode.clone().or_else(|| old_value("--permission-mode"));
    let chosen = [
        ("--session-id", options.session.clone()),
        ("--model", model(alias, options.model.clone())),
        ("--effort", options.effort.clone().or_else(|| old_value("--effort"))),
        ("--permission-mode", permission_mode.clone()),
        ("-n", options.name.clone()),
    ];
    let mut all: Vec<Flag> =
        chosen.iter().filter_map(|(name, value)| Some(Flag::new(name, Some(value.as_ref()?)))).collect();

    // The user's own further arguments are given to every client, so the predecessor had them too.
    let configured = flags::parse(&options.arguments);
    for mut flag in old.into_iter().filter(|flag| flag.matters() && !configured.contains(flag)) {
        // If the user has since left that mode, the successor must not start in it.
        if flag.name == SKIP_PERMISSIONS
            && permission_mode.as_deref().is_some_and(|mode| mode != "bypassPermissions")
        {
            flag.name = MAY_SKIP_PERMISSIONS.into();
        }
        if !flag.can_be_passed_on() {
            line.left_out.push(flag.name);
        } else if !all.contains(&flag) {
            all.push(flag);
        }
    }
    let settings = settings_in_place_of_folders(paths, folder, &mut all, &configured)?;
    line.arguments.extend(all.into_iter().flat_map(Flag::into_words));
    line.arguments.extend_from_slice(&options.arguments);
    line.arguments.extend(settings.into_iter().flat_map(Flag::into_words));
    if let Some(prompt) = options.goal.as_ref().map(|goal| format!("/goal {goal}")).or(options.prompt.clone())
    {
        // After `--`, the prompt cannot be taken for a flag, or for one more value of the flag before it.
        line.arguments.extend(["--".to_owned(), prompt]);
    }
    if let Some(old) = &options.predecessor
        && old.launch.variable(tasks::LIST_VARIABLE).is_none()
        && tasks::folder(paths, old.session.as_str()).is_dir()
    {
        line.variables.push((tasks::LIST_VARIABLE.into(), old.session.to_string()));
    }
    Ok(line)
}

/// The predecessor's flags, with paths that still hold in `folder`.
fn inherited_flags(folder: &Path, options: &LaunchOptions) -> Vec<Flag> {
    let Some(old) = &options.predecessor else { return Vec::new() };
    let mut all = flags::parse(&old.launch.arguments);
    if let Some(base) = old.launch.variable("PWD").map(Path::new).filter(|base| *base != folder) {
        all.iter_mut().for_each(|flag| flag.anchor(base));
    }
    all
}

/// Hooks see only the model that an alias stood for. The alias is kept unless the user has since chosen a
/// model that it cannot mean.
fn model(alias: Option<String>, in_use: Option<String>) -> Option<String> {
    let (Some(alias), Some(in_use)) = (&alias, &in_use) else { return in_use.or(alias) };
    let fits = match alias.split('[').next().unwrap_or_default() {
        "opusplan" => in_use.contains("opus") || in_use.contains("sonnet"),
        family => !family.contains('-') && in_use.contains(family),
    };
    Some(if fits { alias } else { in_use }.clone())
}

/// `--add-dir` opens a trust dialog at every launch, and the same folders in `--settings` do not. This takes
/// both flags out of `all`, and returns the one `--settings` that stands for them.
fn settings_in_place_of_folders(
    paths: &Paths,
    folder: &Path,
    all: &mut Vec<Flag>,
    configured: &[Flag],
) -> Result<Option<Flag>> {
    let folders = all.iter().filter(|flag| flag.name == "--add-dir").flat_map(|flag| &flag.values);
    let folders: Vec<Value> = folders.map(|added| json!(folder.join(paths.expand(added)))).collect();
    let given =
        flags::value_of(configured, "--settings").or(flags::value_of(all, "--settings")).unwrap_or("{}");
    let is_a_file = !given.trim_start().starts_with('{');
    let Some(mut merged) = settings::given_by_flag(folder, given).filter(|_| !folders.is_empty()) else {
        return Ok(None);
    };
    if is_a_file && has_own_relative_paths(&merged) {
        return Ok(None);
    }
    let permissions = &mut merged["permissions"];
    if !(permissions.is_object() || permissions.is_null()) {
        return Ok(None);
    }
    let known = permissions["additionalDirectories"].as_array().cloned().unwrap_or_default();
    permissions["additionalDirectories"] = json!([known, folders].concat());
    all.retain(|flag| flag.name != "--add-dir" && flag.name != "--settings");

    // What was in a file may be secret, so it stays out of the argument list.
    let mut value = merged.to_string();
    if is_a_file {
        let copy = paths.flag_files().join(digest(value.as_bytes()) + ".json");
        file::replace_transient(&copy, value.as_bytes())?;
        value = copy.to_string_lossy().into_owned();
    }
    Ok(Some(Flag::new("--settings", Some(&value))))
}

/// Whether a settings file has a rule such as `Edit(/src)`, whose meaning may depend on where the file is.
fn has_own_relative_paths(settings: &Value) -> bool {
    let text = settings.to_string();
    text.matches("(/").count() > text.matches("(//").count() || text.contains("\"./")
}
