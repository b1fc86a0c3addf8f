//! The arguments and the environment with which a client is started.

use crate::harness::LaunchOptions;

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

pub fn arguments(options: &LaunchOptions) -> Vec<String> {
    let flags = [
        ("--session-id", &options.session),
        ("--model", &options.model),
        ("--effort", &options.effort),
        ("--permission-mode", &options.permission_mode),
        ("-n", &options.name),
    ];
    let mut arguments = Vec::new();
    for (flag, value) in flags {
        if let Some(value) = value {
            arguments.extend([flag.to_owned(), value.clone()]);
        }
    }
    arguments.extend_from_slice(&options.arguments);
    if let Some(prompt) = &options.prompt {
        // After `--`, the prompt cannot be taken for a flag, or for one more value of the flag before it.
        arguments.extend(["--".to_owned(), prompt.clone()]);
    }
    arguments
}
