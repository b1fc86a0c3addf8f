//! Every sentence that a model or a person reads, by topic.
//!
//! Each is a function from typed values to text, and `snapshots/` shows every one of them filled in.
//! An error is a lower-case phrase that names the cause and then the next step. What the user or
//! another program wrote is made safe where it is printed, not here.

/// Defines one function for each sentence. After `=>` come the arguments of `format!`. In tests it also
/// defines `examples`, which calls each of the functions for the topic's snapshot.
macro_rules! sentences {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) => $text:literal $(, $value:expr)*;)*) => {
        $(
            $(#[$doc])*
            pub fn $name($($argument: $type),*) -> String {
                format!($text $(, $value)*)
            }
        )*

        #[cfg(test)]
        pub(super) fn examples() -> Vec<(&'static str, String)> {
            vec![$((stringify!($name), $name($(super::tests::Example::example(stringify!($argument))),*))),*]
        }
    };
}

pub mod board;
pub mod counting;
pub mod dispatch;
pub mod doctor;
pub mod draft;
pub mod hook;
pub mod install;
pub mod items;
pub mod log;
pub mod notes;
pub mod panes;
pub mod recovery;
pub mod resume;
pub mod settings;
pub mod succession;
pub mod system;
pub mod team;
#[cfg(test)]
mod tests;

/// What one agent calls things, for the sentences that must name them.
#[derive(Debug)]
pub struct AgentNames {
    pub product: &'static str,
    /// The version of its client with which this release was tested.
    pub tested_version: &'static str,
    /// The command that starts its client.
    pub program: &'static str,
    /// What the user types to run the handoff skill.
    pub skill: &'static str,
    pub read_tool: &'static str,
    pub write_tool: &'static str,
    /// The tools with which a session messages another, and lists the others.
    pub send_tool: &'static str,
    pub list_tool: &'static str,
    /// A command of another vendor's agent that can give a second opinion.
    pub second_opinion: &'static str,
}
