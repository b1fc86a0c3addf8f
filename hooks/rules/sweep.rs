//! Whether a child's pane may be closed. The first rule that matches decides.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Working,
    Idle,
    Blocked,
    Done,
    Gone,
    #[default]
    #[serde(other)]
    Unknown,
}

/// What a child says about its own pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suggestion {
    Closeable,
    Reusable,
    Compactable,
}

/// What is in the pane now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occupant {
    Child(Status),
    /// The child left, and the pane holds an idle shell or nothing.
    Exited,
    Stranger(&'static str),
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub is_callers_pane: bool,
    pub is_last_of_workspace: bool,
    pub occupant: Occupant,
    pub suggestion: Option<Suggestion>,
    /// Why an ended turn may not mean that the child has finished.
    pub unfinished: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Close,
    /// The child asked to be kept.
    Suggested,
    Leave(&'static str),
}

pub fn judge(facts: &Facts) -> Verdict {
    use {Occupant::*, Suggestion::*};
    match (facts.occupant, facts.suggestion) {
        _ if facts.is_callers_pane => Verdict::Leave("it is the caller's own pane"),
        _ if facts.is_last_of_workspace => Verdict::Leave("it is its workspace's last pane"),
        (Stranger(why), _) => Verdict::Leave(why),
        (_, Some(Reusable | Compactable)) => Verdict::Suggested,
        (Child(Status::Working), _) => Verdict::Leave("it is working"),
        (Child(Status::Blocked), _) => Verdict::Leave("it is blocked and needs the user"),
        (Child(Status::Done), None) => facts.unfinished.map_or(Verdict::Close, Verdict::Leave),
        (Child(Status::Done), _) | (Exited, _) | (Child(Status::Idle), Some(Closeable)) => Verdict::Close,
        (Child(Status::Idle), None) => Verdict::Leave("it is idle and has not reported that it finished"),
        (Child(Status::Gone | Status::Unknown), _) => Verdict::Leave("its state is unknown"),
    }
}
