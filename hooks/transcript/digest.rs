//! What a transcript knows that a note needs: the user's words, files changed, live work.

use super::rows::{Block, Row, Speaker, each_line};
use crate::rules::turn::Turn;
use crate::text::{clip, one_line};
use crate::wire::mend_json;
use crate::wire::prompt::Prompt;
use anyhow::Result;
use chrono::{DateTime, Utc};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

/// The first prompts set the goal and the last ones amend it, so the middle is what gives way.
const FIRST_PROMPTS: usize = 3;
const LAST_PROMPTS: usize = 200;
const MOST_PROMPT: usize = 1500;
const MOST_FILES: usize = 5000;
const MOST_PENDING_CALLS: usize = 200;

#[derive(Debug, Default)]
pub struct Digest {
    /// Each with its number among all the prompts.
    pub prompts: VecDeque<(usize, String)>,
    pub prompt_count: usize,
    /// The most recently changed last.
    pub files: IndexSet<String>,
    pub last_reply: Option<String>,
    pub folder: Option<PathBuf>,
    jobs: IndexMap<String, Started>,
    ended: IndexSet<String>,
    calls: IndexMap<String, Block>,
}

#[derive(Debug)]
struct Started {
    at: Option<DateTime<Utc>>,
    what: String,
}

#[derive(Debug, Serialize)]
pub struct LiveJob {
    pub id: String,
    pub what: String,
}

/// The ids by which tools name the work that they leave running.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Launched {
    background_task_id: Option<String>,
    task_id: Option<String>,
    agent_id: Option<String>,
    id: Option<String>,
    status: Option<String>,
}

impl Digest {
    pub fn read(path: &Path) -> Result<Self> {
        let mut digest = Self::default();
        each_line(path, |line| {
            if let Some(row) = Row::parse(&mend_json(line)) {
                digest.add(&row);
            }
        })?;
        Ok(digest)
    }

    fn add(&mut self, row: &Row) {
        self.folder = self.folder.take().or_else(|| row.cwd.clone());
        let blocks = row.blocks();
        match row.speech(&blocks) {
            Some((Speaker::User, text)) => {
                self.prompt_count += 1;
                self.prompts.push_back((self.prompt_count, clip(text.trim(), MOST_PROMPT)));
                if self.prompts.len() > FIRST_PROMPTS + LAST_PROMPTS {
                    self.prompts.remove(FIRST_PROMPTS);
                }
            }
            Some((Speaker::Assistant, text)) => self.last_reply = Some(clip(text.trim(), MOST_PROMPT)),
            Some((Speaker::Task, text)) => {
                if let Prompt::TasksEnded(ends) = Prompt::of(&text) {
                    self.ended.extend(ends.iter().map(|end| end.task.to_owned()));
                }
            }
            _ => {}
        }
        for mut block in blocks {
            if let Some(call) = block.tool_use_id.as_ref().and_then(|id| self.calls.shift_remove(id)) {
                if !block.is_error {
                    self.finish(&call, row);
                }
            } else if let Some(id) = block.id.take() {
                if let Some(input) = block.input.as_object_mut() {
                    input.retain(|key, _| {
                        !["content", "old_string", "new_string", "edits"].contains(&key.as_str())
                    });
                }
                self.calls.insert(id, block);
                if self.calls.len() > MOST_PENDING_CALLS {
                    self.calls.shift_remove_index(0);
                }
            }
        }
    }

    fn finish(&mut self, call: &Block, row: &Row) {
        let input = |keys: &[&str]| keys.iter().find_map(|key| call.input[key].as_str()).unwrap_or_default();
        let result = || {
            row.tool_use_result
                .and_then(|raw| serde_json::from_str::<Launched>(raw.get()).ok())
                .unwrap_or_default()
        };
        let (id, what) = match call.name.as_deref().unwrap_or_default() {
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => {
                let path = input(&["file_path", "notebook_path"]);
                self.files.shift_remove(path);
                self.files.extend((self.files.len() < MOST_FILES).then(|| path.to_owned()));
                return;
            }
            "TaskStop" | "CronDelete" => {
                return self.ended.extend([input(&["task_id", "shell_id", "id"]).to_owned()]);
            }
            "Bash" => (result().background_task_id, format!("shell: {}", input(&["command"]))),
            "Monitor" => (result().task_id, format!("monitor: {}", input(&["command", "description"]))),
            "Agent" => (
                Some(result())
                    .filter(|launched| launched.status.as_deref() == Some("async_launched"))
                    .and_then(|launched| launched.agent_id),
                format!("agent: {}", input(&["description"])),
            ),
            "CronCreate" => {
                (result().id, format!("scheduled job, {}: {}", input(&["cron"]), input(&["prompt"])))
            }
            _ => return,
        };
        self.jobs.extend(id.map(|id| (id, Started { at: row.timestamp, what: one_line(&what, 300) })));
    }

    /// What is running now. The last Stop listed all that was live then; the transcript has what
    /// began or ended since, and says what each is.
    pub fn live_jobs(&self, turn: &Turn) -> Vec<LiveJob> {
        let listed = turn
            .jobs
            .iter()
            .map(|job| (&job.id, self.jobs.get(&job.id).map_or(&job.kind, |started| &started.what)));
        let is_new = |(id, started): &(&String, &Started)| {
            (turn.stopped_at.is_none() || started.at > turn.stopped_at)
                && !turn.jobs.iter().any(|job| &job.id == *id)
        };
        let all = listed.chain(self.jobs.iter().filter(is_new).map(|(id, started)| (id, &started.what)));
        all.filter(|(id, _)| !self.ended.contains(*id))
            .map(|(id, what)| LiveJob { id: id.clone(), what: what.clone() })
            .collect()
    }
}
