//! Plays the client: gives the real hooks its recorded payloads, and runs the CLI as its Bash tool.

use super::{Lab, Ran, fixture};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

static SERIAL: AtomicU32 = AtomicU32::new(100);

#[derive(Clone)]
pub struct Session<'a> {
    pub lab: &'a Lab,
    pub id: String,
    pub name: Option<String>,
    pub env: BTreeMap<String, String>,
}

/// A hook's reply.
#[derive(Debug, Default, PartialEq)]
pub struct Said {
    pub model: String,
    pub user: String,
    pub title: String,
    pub denial: String,
    pub halt: String,
    pub terminal: String,
}

impl Said {
    #[track_caller]
    pub fn from(ran: Ran) -> Self {
        assert_eq!(ran.stderr, "");
        let stdout = ran.ok();
        let reply: Value =
            if stdout.is_empty() { Value::Null } else { serde_json::from_str(&stdout).unwrap() };
        assert!(reply["decision"].is_null());
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let specific = &reply["hookSpecificOutput"];
        Self {
            model: text(&specific["additionalContext"]),
            user: text(&reply["systemMessage"]),
            title: text(&specific["sessionTitle"]),
            terminal: text(&reply["terminalSequence"]),
            halt: text(&reply["stopReason"]),
            denial: text(&specific["permissionDecisionReason"]),
        }
    }

    #[track_caller]
    pub fn assert_silent(&self) {
        assert_eq!(self, &Self::default());
    }
}

/// A draft that passes the checks.
pub fn note(goal: &str, decisions: &str) -> String {
    format!(
        "## Goal\n{goal}\nDone when: the tests pass.\n\n## Decisions\n{decisions}\n\n## \
         Rejected\nnone\n\n## Items\nnone\n\n## Files\n- `src/a.rs`: half done\n\n## Next\n1. Run the \
         tests.\n"
    )
}

pub fn usage_row(tokens: u64) -> Value {
    let id = format!("msg_{}", SERIAL.fetch_add(1, Ordering::Relaxed));
    let usage = json!({
        "input_tokens": 10,
        "cache_creation_input_tokens": 940,
        "cache_read_input_tokens": tokens - 1000,
        "output_tokens": 50,
    });
    json!({
        "type": "assistant",
        "message": {"id": id, "model": "claude-opus-5-6", "content": [], "usage": usage},
    })
}

impl Lab {
    /// A session that has not started.
    pub fn session(&self, id: &str) -> Session<'_> {
        Session { lab: self, id: id.into(), name: None, env: BTreeMap::new() }
    }

    pub fn started(&self, id: &str, name: &str) -> Session<'_> {
        let session =
            Session { name: Some(name.to_owned()).filter(|name| !name.is_empty()), ..self.session(id) };
        session.start("startup");
        session
    }
}

impl Session<'_> {
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    pub fn transcript(&self) -> PathBuf {
        self.lab.home.join(format!(".claude/projects/p/{}.jsonl", self.id))
    }

    pub fn ledger(&self) -> PathBuf {
        self.lab.home.join(format!(".claude/handoff/sessions/{}.jsonl", self.id))
    }

    pub fn append(&self, text: impl std::fmt::Display) {
        std::fs::create_dir_all(self.transcript().parent().unwrap()).unwrap();
        let mut transcript =
            std::fs::OpenOptions::new().append(true).create(true).open(self.transcript()).unwrap();
        transcript.write_all(text.to_string().as_bytes()).unwrap();
    }

    pub fn row(&self, row: Value) {
        self.append(format!("{row}\n"));
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = self.lab.command(self.lab.executables.join(program), arguments);
        command.envs(&self.env).env("CLAUDE_CODE_SESSION_ID", &self.id);
        command
    }

    /// The hook for the recorded payload `name`, and that payload with `changes`.
    pub fn event(&self, name: &str, changes: Value) -> (Command, Vec<u8>) {
        let mut payload: Value =
            serde_json::from_slice(&std::fs::read(fixture(&format!("payloads/{name}.json"))).unwrap())
                .unwrap();
        let fields = payload.as_object_mut().unwrap();
        let call = format!("toolu_{}", SERIAL.fetch_add(1, Ordering::Relaxed));
        let own = json!({
            "session_id": self.id,
            "transcript_path": self.transcript(),
            "cwd": self.lab.project,
            "tool_use_id": call,
            "session_title": self.name,
        });
        fields.extend([own, changes].into_iter().flat_map(|changes| changes.as_object().unwrap().clone()));
        let program = match name.split('.').next().unwrap() {
            "Stop" | "StopFailure" | "Interrupt" => "handoff-stop",
            tool if tool.contains("Tool") => "handoff-tool",
            _ => "handoff-session",
        };
        if program != "handoff-session" {
            fields.remove("session_title");
        }
        let mut command = self.command(program, &[]);
        command.env("CLAUDE_PROJECT_DIR", &self.lab.project);
        (command, payload.to_string().into_bytes())
    }

    #[track_caller]
    pub fn hook(&self, name: &str, changes: Value) -> Said {
        let (command, payload) = self.event(name, changes);
        Said::from(Ran::of(command, &payload))
    }

    pub fn start(&self, source: &str) -> Said {
        self.hook(&format!("SessionStart.{source}"), json!({}))
    }

    /// `/clear`: the same client goes on as the session `id`.
    pub fn clear(&self, id: &str) -> (Self, Said) {
        self.hook("SessionEnd.clear", json!({}));
        let next = Self { id: id.into(), ..self.clone() };
        let said = next.start("clear");
        (next, said)
    }

    pub fn prompt(&self, text: &str) -> Said {
        self.hook("UserPromptSubmit.typed", json!({"prompt": text}))
    }

    pub fn receive(&self, from: &str, body: &str) -> Said {
        self.prompt(&format!(
            "<cross-session-message from=\"uds:/tmp/{from}.sock\" from-name=\"{from}\" \
             from-mode=\"prompting\">\n{body}\n</cross-session-message>"
        ))
    }

    pub fn send(&self, to: &str, message: &str) -> Said {
        self.hook("PostToolUse.send-message", json!({"tool_input": {"to": to, "message": message}}))
    }

    pub fn bash(&self, command: &str, stdout: &str) -> Said {
        self.hook(
            "PostToolUse.bash-gh-issue-create",
            json!({"tool_input": {"command": command}, "tool_response": {"stdout": stdout, "stderr": ""}}),
        )
    }

    pub fn idle(&self) -> Said {
        self.bash("ls", "a")
    }

    pub fn post(&self) -> Said {
        self.hook("PostToolUse.bash-gh-issue-create", json!({}))
    }

    /// Gives what the last post said; the others must say nothing.
    #[track_caller]
    pub fn posts(&self, count: usize) -> Said {
        (1..count).for_each(|_| self.post().assert_silent());
        self.post()
    }

    pub fn stop(&self, reply: &str) -> Said {
        self.hook("Stop.plain", json!({"last_assistant_message": reply}))
    }

    pub fn cli(&self, arguments: &[&str]) -> Ran {
        Ran::of(self.command("handoff", arguments), b"")
    }

    pub fn status(&self) -> Value {
        self.cli(&["status", "--json"]).json()
    }

    pub fn count(&self, counter: &str) -> u64 {
        self.status()["counts"][counter].as_u64().unwrap()
    }

    pub fn try_save(&self, draft: &str, arguments: &[&str]) -> Ran {
        Ran::of(self.command("handoff", &[&["save", "--from", "-"], arguments].concat()), draft.as_bytes())
    }

    /// Gives the note's path.
    #[track_caller]
    pub fn save(&self, draft: &str) -> String {
        self.try_save(draft, &["--json"]).json()["path"].as_str().unwrap().to_owned()
    }
}
