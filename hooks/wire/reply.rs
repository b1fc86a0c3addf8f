//! What a hook prints.

use super::input::HookEvent;
use crate::text::printable;
use serde_json::{Map, Value, json};

/// The client passes this many characters of context whole, and of a longer one only the start.
const MOST_CONTEXT: usize = 10_000;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// Hidden from the user, except at Stop, where it is shown and makes the model reply again.
    pub to_model: Vec<String>,
    pub to_user: Vec<String>,
    /// A new name for the session; only UserPromptSubmit can give one.
    pub title: Option<String>,
    /// The reason to refuse a tool call.
    pub deny: Option<String>,
}

impl Reply {
    pub fn absorb(&mut self, other: Self) {
        self.to_model.extend(other.to_model);
        self.to_user.extend(other.to_user);
        self.title = other.title.or(self.title.take());
        self.deny = other.deny.or(self.deny.take());
    }

    /// `None` when there is nothing to say.
    pub fn to_json(&self, event: HookEvent) -> Option<String> {
        let mut specific = Map::new();
        if !self.to_model.is_empty() {
            specific.insert("additionalContext".into(), fit(&self.to_model.join("\n"), MOST_CONTEXT).into());
        }
        if let Some(title) = &self.title {
            specific.insert("sessionTitle".into(), title.as_str().into());
        }
        if let Some(reason) = &self.deny {
            specific.extend([
                ("permissionDecision".into(), json!("deny")),
                ("permissionDecisionReason".into(), json!(reason)),
            ]);
        }
        let mut reply = Map::new();
        if !specific.is_empty() {
            specific.insert("hookEventName".into(), format!("{event:?}").into());
            reply.insert("hookSpecificOutput".into(), specific.into());
        }
        if !self.to_user.is_empty() {
            reply.insert("systemMessage".into(), printable(&self.to_user.join("\n")).into());
        }
        (!reply.is_empty()).then(|| Value::Object(reply).to_string())
    }
}

/// The start of `text` that has at most `most` characters as JavaScript counts them.
pub fn fit(text: &str, most: usize) -> &str {
    let mut units = 0;
    let over = text.char_indices().find(|(_, c)| {
        units += c.len_utf16();
        units > most
    });
    over.map_or(text, |(at, _)| &text[..at])
}
