//! The model's task list, from the results of its tools and from the client's own files.

use crate::harness::Task;
use crate::os::file;
use crate::store::Paths;
use indexmap::IndexMap;
use serde::Deserialize;
use std::path::PathBuf;

/// The variable that gives a client another session's task list.
pub const LIST_VARIABLE: &str = "CLAUDE_CODE_TASK_LIST_ID";

/// A task as any of the tools or files spells it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    id: String,
    #[serde(alias = "content")]
    subject: String,
    description: String,
    status: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ToolResult {
    task: Option<Entry>,
    task_id: String,
    status_change: Option<StatusChange>,
    new_todos: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct StatusChange {
    to: String,
}

#[derive(Default)]
pub struct TaskList {
    tasks: IndexMap<String, Entry>,
    todos: Vec<Entry>,
}

impl Entry {
    fn into_task(self) -> Task {
        let is_finished = ["completed", "deleted"].contains(&self.status.as_str());
        Task { subject: self.subject, description: self.description, is_finished }
    }
}

impl TaskList {
    pub fn apply(&mut self, result: ToolResult) {
        if let Some(task) = result.task {
            self.tasks.insert(task.id.clone(), task);
        }
        if let (Some(task), Some(change)) = (self.tasks.get_mut(&result.task_id), result.status_change) {
            task.status = change.to;
        }
        if let Some(todos) = result.new_todos {
            self.todos = todos;
        }
    }

    pub fn into_tasks(self) -> Vec<Task> {
        self.tasks.into_values().chain(self.todos).map(Entry::into_task).collect()
    }
}

pub fn folder(paths: &Paths, list: &str) -> PathBuf {
    paths.config.join("tasks").join(list.replace('/', "-"))
}

/// The tasks in a list's files. They include those that an earlier session made.
pub fn stored(paths: &Paths, list: &str) -> Vec<Task> {
    let files = file::list_of(&folder(paths, list), "json").unwrap_or_default();
    files.iter().filter_map(|path| file::read_hint(path)).map(Entry::into_task).collect()
}
