//! Everything that is read from the environment. An empty variable counts as unset.

use crate::rules::client::{Compaction, Place, Server};
use std::path::PathBuf;

/// `<old session>:<token>`, given to a successor's client.
pub const TOKEN: &str = "HANDOFF_TOKEN";

/// What the client sets for its own children. A new client that inherits these takes itself for
/// part of the old session.
const SESSION_OWN: [&str; 20] = [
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
    "HANDOFF_BIN",
    "HANDOFF_LAUNCH_DIR",
    TOKEN,
];
const PASSED_PREFIXES: [&str; 18] = [
    "ANTHROPIC_",
    "API_",
    "AWS_",
    "AZURE_",
    "BASH_DEFAULT_",
    "BASH_MAX_",
    "CLAUDE_",
    "DISABLE_",
    "ENABLE_",
    "GH_",
    "GITHUB_",
    "GOOGLE_",
    "HANDOFF_",
    "MAX_",
    "MCP_",
    "OTEL_",
    "VERTEX_",
    "XDG_",
];
const PASSED_NAMES: [&str; 12] = [
    "ALL_PROXY",
    "CLOUD_ML_REGION",
    "HERDR_LEDGER",
    "HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "OFFICE_STATE_DIR",
    "PATH",
    "SSH_AUTH_SOCK",
    "TMPDIR",
];

#[expect(clippy::disallowed_methods, reason = "this is the one door")]
pub fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn path(name: &str) -> Option<PathBuf> {
    var(name).and_then(|value| std::path::absolute(value).ok())
}

pub fn is_on(name: &str) -> bool {
    var(name).is_some_and(|value| ["1", "true", "yes", "on"].contains(&value.to_ascii_lowercase().as_str()))
}

pub fn client_pid() -> Option<u32> {
    var("CLAUDE_PID")?.parse().ok().filter(|&pid| pid > 0)
}

/// Under `claude -p` or the SDK, where a second reply would replace the printed answer.
pub fn is_unattended() -> bool {
    match var("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(attended) => attended == "0",
        None => var("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk")),
    }
}

pub fn compaction() -> Compaction {
    let window =
        var("CLAUDE_CODE_AUTO_COMPACT_WINDOW").and_then(|size| size.parse().ok()).filter(|&size| size > 0);
    Compaction { window, disabled: is_on("DISABLE_COMPACT") }
}

/// The panes that this process is said to be in.
pub fn places() -> Vec<Place> {
    let tmux = var("TMUX").and_then(|value| {
        // `socket,server pid,session`; the socket's path may itself hold commas.
        let fields: Vec<&str> = value.rsplitn(3, ',').collect();
        let server = Server::Tmux {
            socket: (*fields.last()?).to_owned(),
            pid: fields.get(1).and_then(|pid| pid.parse().ok()),
        };
        Some(Place { server, pane: var("TMUX_PANE").unwrap_or_default() })
    });
    let in_herdr = is_on("HERDR_ENV") || var("HERDR_PANE_ID").is_some();
    let herdr = in_herdr.then(|| Place {
        server: Server::Herdr { socket: var("HERDR_SOCKET_PATH") },
        pane: var("HERDR_PANE_ID").unwrap_or_default(),
    });
    tmux.into_iter().chain(herdr).collect()
}

pub fn pane_ledger() -> Option<PathBuf> {
    path("HERDR_LEDGER").or_else(|| Some(path("OFFICE_STATE_DIR")?.join("panes.jsonl")))
}

/// The user's client settings, for a client started in another pane. `more` are the user's own names.
pub fn client_settings(more: &[String]) -> Vec<(String, String)> {
    let passed = |name: &str| {
        PASSED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            || PASSED_NAMES.contains(&name.to_ascii_uppercase().as_str())
    };
    let all = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    all.filter(|(name, _)| (passed(name) || more.contains(name)) && !SESSION_OWN.contains(&name.as_str()))
        .collect()
}

/// What a new client must not inherit from the multiplexer's server.
pub fn not_inherited() -> impl Iterator<Item = &'static str> {
    SESSION_OWN.into_iter().chain(["CLAUDE_CONFIG_DIR"])
}
