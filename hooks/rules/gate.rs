//! When work should go to a cheaper model, and what is wrong with a spawn that sends it.

use serde::{Deserialize, Serialize};

/// Strongest first.
const FAMILIES: [&str; 3] = ["opus", "sonnet", "haiku"];
const LEAD_EDITS_LINES: u32 = 5;
const SPEC_PAYS_WRITING: u32 = 200;
const SPEC_PAYS_READING: u32 = 500;
const QUEUE_MINUTES: u32 = 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Gate {
    #[default]
    Off,
    Nudge,
    Strict,
}

/// The Agent tool's input.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Spawn {
    pub description: String,
    pub prompt: String,
    pub subagent_type: Option<String>,
    pub model: Option<String>,
}

impl Spawn {
    fn is_read_only(&self) -> bool {
        let kind = self.subagent_type.as_deref().unwrap_or_default().to_lowercase();
        let is_reviewer = kind.split(|c: char| !c.is_alphabetic()).any(|word| word.starts_with("review"));
        let said = format!("{}\n{}", self.description, self.prompt).to_lowercase();
        is_reviewer || kind == "explore" || kind == "plan" || said.lines().any(marks_read_only)
    }

    /// Whether the prompt names a `dispatch/NN-name.md`.
    fn has_dispatch_file(&self) -> bool {
        self.prompt.split("dispatch/").skip(1).any(|rest| {
            rest.starts_with(|c: char| c.is_ascii_digit())
                && rest.split_whitespace().next().is_some_and(|name| name.contains(".md"))
        })
    }
}

/// A mark, and not a subject: "read-only fields are editable" and "read only what you need" are not.
fn marks_read_only(line: &str) -> bool {
    const FRAME: [&str; 12] = [
        "this",
        "is",
        "a",
        "you",
        "are",
        "strictly",
        "task",
        "work",
        "mode",
        "review",
        "investigation",
        "only",
    ];
    let is_mark = |clause: &str| {
        let words: Vec<&str> = clause
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| !word.is_empty() && !FRAME.contains(word))
            .collect();
        words == ["readonly"] || (words == ["read"] && clause.contains("only"))
    };
    line.trim_start_matches(['*', '#', ' ']).starts_with("read-only")
        || line.split(['.', '[', ']', '(', ')', ':', ';', ',']).any(is_mark)
}

fn family(model: &str) -> String {
    let model = model.to_lowercase();
    let word = model.split(['-', '[', '.', '/']).find(|word| FAMILIES.contains(word));
    word.or_else(|| model.trim_start_matches("claude-").split(['-', '[']).next())
        .unwrap_or_default()
        .to_owned()
}

/// The strongest model that is cheaper than the lead. Below the cheapest there is none, and the next
/// one up at least is not the lead.
pub fn hand_for(lead: Option<&str>) -> &'static str {
    let lead = lead.map_or_else(|| FAMILIES[0].to_owned(), family);
    let below = FAMILIES.iter().position(|family| *family == lead).map_or(0, |at| at + 1);
    FAMILIES.get(below).unwrap_or(&FAMILIES[1])
}

/// What the lead must mend before this spawn. `own_model` is the one in the agent's definition.
pub fn objections(spawn: &Spawn, lead: Option<&str>, own_model: Option<&str>) -> Vec<String> {
    let hand = hand_for(lead);
    let mut objections = Vec::new();
    match spawn.model.as_deref().or(own_model).filter(|model| !["", "inherit"].contains(model)) {
        None => objections
            .push(format!("It names no model, so it would run on the lead's. Add model: \"{hand}\".")),
        Some(model) if lead.is_some_and(|lead| family(lead) == family(model)) => {
            objections.push(format!("It names the lead's own model. Use model: \"{hand}\"."))
        }
        Some(_) => {}
    }
    if !spawn.is_read_only() && !spawn.has_dispatch_file() {
        objections.push(
            "It may change things and names no dispatch file. Write one with `handoff dispatch new NAME` \
             and give its path in the prompt, or start the prompt with \"Read-only:\" if it changes nothing."
                .into(),
        );
    }
    objections
}

/// The size and shape of a piece of work.
#[derive(Debug, Default)]
pub struct Work {
    pub lines_written: u32,
    pub lines_read: u32,
    pub minutes: u32,
    pub outlives_session: bool,
    pub one_of_several: bool,
    pub parallel: bool,
    pub across_repositories: bool,
    pub second_opinion: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// The lead edits it.
    Lead,
    /// Solo, or a subagent with an inline prompt.
    Inline,
    /// A dispatch file.
    Dispatch,
}

impl Work {
    /// The route, and the reason for it.
    pub fn route(&self) -> (Route, String) {
        let reasons = [
            (self.lines_written >= SPEC_PAYS_WRITING, format!("it writes {SPEC_PAYS_WRITING} lines or more")),
            (self.lines_read >= SPEC_PAYS_READING, format!("it reads {SPEC_PAYS_READING} lines or more")),
            (self.outlives_session, "it must outlive this session".into()),
            (self.one_of_several, "it is one of several".into()),
            (self.parallel, "it changes files in parallel with other work".into()),
            (self.needs_queue(), format!("it runs over {QUEUE_MINUTES} minutes or across repositories")),
        ];
        match reasons.into_iter().find(|(holds, _)| *holds) {
            Some((_, reason)) => (Route::Dispatch, reason),
            None if self.lines_written <= LEAD_EDITS_LINES && !self.second_opinion => {
                (Route::Lead, format!("it changes at most {LEAD_EDITS_LINES} lines"))
            }
            None => (Route::Inline, "it is too small to pay for a spec file".into()),
        }
    }

    fn needs_queue(&self) -> bool {
        self.minutes > QUEUE_MINUTES || self.across_repositories
    }

    pub fn channel(&self) -> &'static str {
        match (self.needs_queue(), self.second_opinion) {
            (true, _) => "queue",
            (_, true) => "codex exec",
            _ => "subagent",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gate_objects_to_the_leads_model_and_to_changes_with_no_file() {
        for (model, kind, prompt, count) in [
            (None, None, "fix it", 2),
            (Some("opus"), None, "do dispatch/01-a.md", 1),
            (Some("sonnet"), None, "do /p/dispatch/01-a.md.", 0),
            (Some("sonnet"), Some("Explore"), "look", 0),
            (Some("sonnet"), Some("code-reviewer"), "look", 0),
            (Some("sonnet"), None, "READ-ONLY: look", 0),
            (Some("sonnet"), None, "make the field read-only", 1),
            (Some("sonnet"), None, "Rewrite a. Read only the files you need.", 1),
            (Some("sonnet"), None, "Fix this: read-only fields are editable", 1),
            (Some("sonnet"), None, "Look. This is a strictly read-only task.", 0),
            (Some("sonnet"), Some("preview-builder"), "build", 1),
            (Some("inherit"), Some("Plan"), "plan", 1),
        ] {
            let spawn = Spawn {
                prompt: prompt.into(),
                subagent_type: kind.map(Into::into),
                model: model.map(Into::into),
                ..Spawn::default()
            };
            assert_eq!(objections(&spawn, Some("claude-opus-5-6[1m]"), None).len(), count, "{spawn:?}");
        }
    }

    #[test]
    fn work_is_routed_at_the_bounds() {
        let route =
            |lines_written, lines_read| Work { lines_written, lines_read, ..Work::default() }.route().0;
        assert_eq!(
            [route(5, 0), route(6, 0), route(199, 499), route(200, 0), route(0, 500)],
            [Route::Lead, Route::Inline, Route::Inline, Route::Dispatch, Route::Dispatch]
        );
        assert_eq!(Work { parallel: true, ..Work::default() }.route().0, Route::Dispatch);
    }
}
