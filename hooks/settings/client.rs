//! The little that is read from the client's own settings and agent definitions.

use crate::host::file::{self, MIB};
use crate::host::paths::Paths;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// In order of precedence.
fn files(paths: &Paths, project: &Path) -> [PathBuf; 3] {
    [
        project.join(".claude/settings.local.json"),
        project.join(".claude/settings.json"),
        paths.client_settings(),
    ]
}

/// The files that mention `key`. Most do not, and are never parsed.
pub fn mentioning(paths: &Paths, project: &Path, key: &str) -> Vec<Value> {
    let parse = |path: PathBuf| {
        let bytes = file::read(&path, 16 * MIB).ok()??;
        memchr::memmem::find(&bytes, key.as_bytes())?;
        serde_json::from_str(&crate::text::decode(&bytes)).ok()
    };
    files(paths, project).into_iter().filter_map(parse).collect()
}

/// The window at which the client is set to compact `model`.
pub fn auto_compact_window(paths: &Paths, project: &Path, model: Option<&str>) -> Option<u64> {
    const KEY: &str = "autoCompactWindow";
    let files = mentioning(paths, project, KEY);
    let names = model.into_iter().flat_map(|model| [model, model.split('[').next().unwrap_or(model)]);
    let for_model = names.flat_map(|name| files.iter().map(move |file| &file["modelSettings"][name][KEY]));
    for_model.chain(files.iter().map(|file| &file[KEY])).find_map(Value::as_u64).filter(|&window| window > 0)
}

/// The model that a custom agent's definition gives it.
pub fn agent_model(paths: &Paths, project: &Path, agent: &str) -> Option<String> {
    let name = format!("agents/{}.md", agent.parse::<crate::rules::ids::Slug>().ok()?);
    let text = [project.join(".claude"), paths.config.clone()]
        .iter()
        .find_map(|folder| file::read_text(&folder.join(&name), MIB).ok()?)?;
    let model = text
        .strip_prefix("---")?
        .split("\n---")
        .next()?
        .lines()
        .find_map(|line| line.strip_prefix("model:"))?;
    Some(model.trim().trim_matches(['"', '\'']).to_owned())
}
