//! What the agents' hook payloads have in common.

use crate::session::hook_event::StartCause;
use crate::session::ids::SessionId;
use crate::text::json::or_default;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

/// An event's fields. Each is parsed only when it is asked for, since a tool's output can be megabytes.
pub struct Fields<'a>(BTreeMap<&'a str, &'a RawValue>);

impl<'a> Fields<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<(Self, SessionId)> {
        let fields = Self(serde_json::from_str(json)?);
        let session = serde_json::from_str(fields.0.get("session_id").map_or("", |id| id.get()))?;
        Ok((fields, session))
    }

    /// A field that is missing, or of another type, reads as the default.
    pub fn get<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        or_default(self.0.get(name).copied())
    }

    pub fn text(&self, name: &str) -> String {
        self.get(name)
    }

    pub fn start_cause(&self) -> StartCause {
        match self.text("source").as_str() {
            "startup" => StartCause::Startup,
            "resume" => StartCause::Resume,
            "clear" => StartCause::Clear,
            "compact" => StartCause::Compact,
            _ => StartCause::Other,
        }
    }
}
