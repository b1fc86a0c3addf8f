//! The settings that the rules obey, with their defaults.

use super::role::Role;
use std::collections::BTreeMap;

pub const POST: &str = "post";
pub const CLOSE: &str = "close";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    /// Every counter by name, with the two built-in ones.
    pub counters: BTreeMap<String, Counter>,
    /// Percentages of the context limit; `None` is off.
    pub context: Option<u64>,
    pub urgent: Option<u64>,
    pub window: Option<u64>,
    /// The roles for which a count begins the handoff.
    pub starting_roles: Vec<Role>,
    /// Whether a context level begins the handoff.
    pub context_starts: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counter {
    pub threshold: Option<u64>,
    /// The leading words of the command to count; empty for one that is counted some other way.
    pub command: Vec<String>,
    /// Text that confirms each run in the output; without it, success does.
    pub output: Option<String>,
}

impl Default for Policy {
    fn default() -> Self {
        let counter =
            |name: &str, at| (name.to_owned(), Counter { threshold: Some(at), ..Counter::default() });
        Self {
            counters: BTreeMap::from([counter(POST, 12), counter(CLOSE, 15)]),
            context: Some(75),
            urgent: Some(90),
            window: None,
            starting_roles: vec![Role::Operator],
            context_starts: false,
        }
    }
}
