//! The little that is read from the client's own settings and subagent definitions.

use super::FOLDER;
use crate::os::file::{self, MIB};
use crate::session::client::Client;
use crate::session::context::Limit;
use crate::session::ids::Slug;
use crate::store::Paths;
use serde_json::Value;
use std::path::{Path, PathBuf};

const DEFAULT_WINDOW: u64 = 400_000;
/// The client compacts about this far below its window.
const COMPACTION_RESERVE: u64 = 33_000;

pub fn user_file(paths: &Paths) -> PathBuf {
    paths.config.join("settings.json")
}

/// The settings files that mention `key`, in order of precedence. The others are never parsed.
pub fn mentioning(paths: &Paths, project: &Path, key: &str) -> Vec<Value> {
    let parse = |path: PathBuf| {
        let bytes = file::read(&path, 16 * MIB).ok()??;
        memchr::memmem::find(&bytes, key.as_bytes())?;
        serde_json::from_str(&crate::text::decode(&bytes).text).ok()
    };
    let folder = project.join(FOLDER);
    [folder.join("settings.local.json"), folder.join("settings.json"), user_file(paths)]
        .into_iter()
        .filter_map(parse)
        .collect()
}

pub fn context_limit(paths: &Paths, project: &Path, client: &Client, own_window: Option<u64>) -> Limit {
    let set = own_window
        .or(client.compaction.window)
        .or_else(|| auto_compact_window(paths, project, client.model.as_deref()));
    let models = client.window.filter(|&size| size > 0);
    let window = set.unwrap_or(DEFAULT_WINDOW).min(models.unwrap_or(u64::MAX));
    let reserve =
        if client.compaction.disabled || window <= COMPACTION_RESERVE { 0 } else { COMPACTION_RESERVE };
    Limit { tokens: window - reserve, assumed: set.is_none() && models.is_none() }
}

/// The window at which the settings tell the client to compact `model`.
fn auto_compact_window(paths: &Paths, project: &Path, model: Option<&str>) -> Option<u64> {
    const KEY: &str = "autoCompactWindow";
    let files = mentioning(paths, project, KEY);
    let names = model.into_iter().flat_map(|model| [model, model.split('[').next().unwrap_or(model)]);
    let for_model = names.flat_map(|name| files.iter().map(move |file| &file["modelSettings"][name][KEY]));
    for_model.chain(files.iter().map(|file| &file[KEY])).find_map(Value::as_u64).filter(|&window| window > 0)
}

/// The model that a custom subagent's definition gives it.
pub fn subagent_model(paths: &Paths, project: &Path, kind: &str) -> Option<String> {
    let name = format!("agents/{}.md", kind.parse::<Slug>().ok()?);
    let folders = [project.join(FOLDER), paths.config.clone()];
    let text = folders.iter().find_map(|folder| file::read_text(&folder.join(&name), MIB).ok()?)?.text;
    let front_matter = text.strip_prefix("---")?.split("\n---").next()?;
    let model = front_matter.lines().find_map(|line| line.strip_prefix("model:"))?;
    Some(model.trim().trim_matches(['"', '\'']).to_owned())
}

/// The settings that the value of `--settings` gives, which is JSON or a file's path.
pub fn given_by_flag(folder: &Path, value: &str) -> Option<Value> {
    let text = if value.trim_start().starts_with('{') {
        value.to_owned()
    } else {
        file::read_text(&folder.join(value), 16 * MIB).ok()??.text
    };
    serde_json::from_str(&text).ok().filter(Value::is_object)
}

/// The model, or the alias, that the settings choose.
pub fn model(paths: &Paths, project: &Path) -> Option<String> {
    mentioning(paths, project, "model").iter().find_map(|file| file["model"].as_str().map(str::to_owned))
}
