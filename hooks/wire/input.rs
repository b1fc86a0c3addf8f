//! What the client gives a hook or the status line on stdin.

use crate::rules::ids::SessionId;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum HookEvent {
    SessionStart,
    SessionEnd,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,

    Stop,
    StopFailure,
    Interrupt,
    #[serde(other)]
    Other,
}

/// Why a session started or ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Startup,
    Resume,
    Clear,
    Compact,
    #[default]
    #[serde(other)]
    Other,
}

/// One struct for all events. A field of an unexpected type reads as absent, so that a change in
/// one does not silence everything.
#[derive(Debug, Deserialize)]
pub struct Input<'a> {
    pub session_id: SessionId,
    pub hook_event_name: HookEvent,
    #[serde(default, deserialize_with = "lenient")]
    pub transcript_path: Option<PathBuf>,
    #[serde(default, deserialize_with = "lenient")]
    pub cwd: Option<PathBuf>,
    /// Set inside a subagent, whose model and window are not the session's.
    #[serde(default, deserialize_with = "lenient")]
    pub agent_id: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub session_title: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub model: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub effort: Option<Effort>,
    #[serde(default, deserialize_with = "lenient")]
    pub permission_mode: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    pub context_window: ContextWindow,
    #[serde(default, deserialize_with = "lenient")]
    pub source: Cause,
    #[serde(default, deserialize_with = "lenient")]
    pub reason: Cause,
    #[serde(default, deserialize_with = "lenient")]
    pub prompt: String,

    #[serde(default, deserialize_with = "lenient")]
    pub tool_name: String,
    #[serde(default, deserialize_with = "lenient")]
    pub tool_use_id: Option<String>,
    /// These two can be megabytes, and are parsed only for the few tools that count.
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "lenient")]
    pub error: String,

    #[serde(default, deserialize_with = "lenient")]
    pub stop_hook_active: bool,
    #[serde(default, deserialize_with = "lenient")]
    pub last_assistant_message: String,
    #[serde(default, deserialize_with = "lenient")]
    pub background_tasks: Vec<Task>,
    #[serde(default, deserialize_with = "lenient")]
    pub session_crons: Vec<Task>,
}

impl Input<'_> {
    pub fn tool_input<T: DeserializeOwned + Default>(&self) -> T {
        or_default(self.tool_input)
    }

    pub fn tool_response<T: DeserializeOwned + Default>(&self) -> T {
        or_default(self.tool_response)
    }
}

fn or_default<T: DeserializeOwned + Default>(raw: Option<&RawValue>) -> T {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

/// Reads a field of the wrong type as its default.
pub fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(field: D) -> Result<T, D::Error> {
    Ok(or_default(Some(<&RawValue>::deserialize(field)?)))
}

#[derive(Debug, Deserialize)]
pub struct Effort {
    pub level: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ContextWindow {
    pub context_window_size: Option<u64>,
    /// Only the status line is given this.
    pub current_usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

impl Usage {
    /// Input, cache read, cache write, output.
    pub fn fields(&self) -> [u64; 4] {
        [
            self.input_tokens,
            self.cache_read_input_tokens,
            self.cache_creation_input_tokens,
            self.output_tokens,
        ]
        .map(Option::unwrap_or_default)
    }

    pub fn total(&self) -> u64 {
        self.fields().into_iter().fold(0, u64::saturating_add)
    }
}

/// A background task or a scheduled job.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub status: Option<String>,
    pub prompt: Option<String>,
}

impl Task {
    pub fn is_live(&self) -> bool {
        !matches!(self.status.as_deref(), Some("completed" | "failed" | "killed" | "stopped"))
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct BashInput {
    pub command: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct BashResponse {
    pub stdout: String,
    pub stderr: String,
    pub interrupted: bool,
    /// The whole of an output that was cut.
    pub persisted_output_path: Option<PathBuf>,
    pub background_task_id: Option<String>,
    pub background_output_path: Option<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SendInput {
    pub to: String,
    pub message: String,
}

impl SendInput {
    /// The recipient's name, which may have been given as `name [ref]`, a ref alone or a socket.
    pub fn recipient<'a>(&'a self, response: &'a SendResponse) -> &'a str {
        let given = self.to.split(" [").next().unwrap_or_default().trim().trim_start_matches('@');
        let resolved =
            response.display.rsplit_once("→ sent to ").and_then(|(_, rest)| rest.split(" — ").next());
        let is_a_name = !given.starts_with("uds:") && !given.bytes().all(|byte| byte.is_ascii_hexdigit());
        resolved.filter(|_| !is_a_name).unwrap_or(given)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SendResponse {
    pub success: bool,
    /// Ends `→ sent to NAME — …`, which gives the name behind a ref.
    pub display: String,
}

/// One block of an MCP tool's answer.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct TextBlock {
    pub text: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct StatusInput {
    #[serde(deserialize_with = "lenient")]
    pub session_id: Option<SessionId>,
    pub transcript_path: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub workspace: Workspace,
    #[serde(deserialize_with = "lenient")]
    pub model: Model,
    #[serde(deserialize_with = "lenient")]
    pub context_window: ContextWindow,
}

#[derive(Debug, Default, Deserialize)]
pub struct Workspace {
    pub project_dir: Option<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Model {
    pub id: Option<String>,
    pub display_name: Option<String>,
}
