//! Whether a child's pane may be closed. The first rule that matches decides.

use super::role::Role;
use super::turn::{Activity, Turn};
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Foreground {
    Nothing,
    Program(String),
    Unknown,
}

/// As herdr detects it.
#[derive(Clone, Debug)]
pub struct Agent {
    pub kind: String,
    pub status: Status,
    pub session: Option<String>,
}

/// What a pane's row says, and what can be seen of the pane now.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The row was written for an earlier pane of this id.
    pub is_reissued: bool,
    pub has_another_session: bool,
    /// The pane is open, and its child has yet to be started in it.
    pub is_starting: bool,
    /// The row's `kind`, and the program that was seen in the pane when it was recorded.
    pub kind: Option<String>,
    pub program: Option<String>,
    pub foreground: Foreground,
    pub detection: Detection,
}

#[derive(Clone, Debug)]
pub enum Detection {
    Herdr(Option<Agent>),
    /// tmux knows no agents, so the status is from the child's own ledger or report. `is_occupied`
    /// says that a client or a script is running under what looks like an idle shell.
    Tmux {
        status: Status,
        has_client: bool,
        is_occupied: bool,
    },
}

impl Evidence {
    pub fn occupant(&self) -> Occupant {
        use {Detection::*, Occupant::*};
        let is_the_childs = |program: &str| {
            program == self.kind.as_deref().unwrap_or("claude") || self.program.as_deref() == Some(program)
        };
        match (&self.detection, &self.foreground) {
            _ if self.is_reissued => Stranger("its id now names another terminal"),
            _ if self.has_another_session => Stranger("another session is in it now"),
            (Herdr(Some(agent)), _) if self.kind.as_ref().is_none_or(|kind| *kind == agent.kind) => {
                Child(agent.status)
            }
            (Herdr(Some(_)), _) => Stranger("another kind of agent is in it now"),
            _ if self.is_starting => Child(Status::Working),
            (_, Foreground::Unknown) => Child(Status::Unknown),
            (&Tmux { status, has_client: true, .. }, _)
            | (&Tmux { status, is_occupied: true, .. }, Foreground::Nothing) => Child(status),
            (&Tmux { status, .. }, Foreground::Program(program)) if is_the_childs(program) => Child(status),
            (_, Foreground::Program(_)) => Stranger("another command is in its foreground"),
            (_, Foreground::Nothing) => Exited,
        }
    }
}

impl Status {
    /// As herdr would give it: a turn that has ended is `done`, however it ended.
    pub fn of(activity: Activity) -> Self {
        match activity {
            Activity::Working => Self::Working,
            Activity::Idle | Activity::Asking | Activity::Failed => Self::Done,
            Activity::Fresh | Activity::Interrupted => Self::Idle,
            Activity::Ended => Self::Unknown,
        }
    }
}

/// Why an ended turn may not mean that a child has finished.
pub fn unfinished(role: Role, turn: &Turn, open_items: usize) -> Option<&'static str> {
    let reasons = [
        (role.is_sender(), "it is a team's sender, which waits for messages between turns"),
        (turn.activity == Activity::Asking, "its last reply asks the user a question"),
        (turn.activity == Activity::Failed, "its last turn ended in an API error"),
        (!turn.jobs.is_empty(), "it has background work"),
        (open_items > 0, "it has open items"),
    ];
    reasons.into_iter().find_map(|(holds, why)| holds.then_some(why))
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
    pub has_unsent_text: bool,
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
        _ if facts.has_unsent_text => Verdict::Leave("the user is typing in it"),
        (Child(Status::Done), None) => facts.unfinished.map_or(Verdict::Close, Verdict::Leave),
        (Child(Status::Done), _) | (Exited, _) | (Child(Status::Idle), Some(Closeable)) => Verdict::Close,
        (Child(Status::Idle), None) => Verdict::Leave("it is idle and has not reported that it finished"),
        (Child(Status::Gone | Status::Unknown), _) => Verdict::Leave("its state is unknown"),
    }
}
