//! Turns a reaction's notices into a hook's reply.

use super::{AgentNames, board, counting, dispatch, items, recovery, succession, team};
use crate::session::advice::Speech;
use crate::session::react::Notice;
use crate::text::commas;

/// A client passes on this many characters of a hook's words whole. Of a longer text it shows only a part.
pub const MOST_TO_MODEL: usize = 10_000;

/// What a hook has to say, before an agent's harness puts it into that agent's format.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// The user does not see this, except at the end of a turn, where it makes the model reply again.
    pub to_model: Vec<String>,
    pub to_user: Vec<String>,
    /// A new name for the session.
    pub title: Option<String>,
    /// The reason for refusing a tool call.
    pub denial: Option<String>,
    /// The reason for ending the turn, whatever else would make it go on.
    pub halt: Option<String>,
    /// The permission that was about to be asked for is given.
    pub allows: bool,
    /// With it comes the permission to run `handoff save`, for the rest of the session.
    pub allows_saving: bool,
    /// Notifications for a user who is away.
    pub alerts: Vec<String>,
}

sentences! {
    /// Starts each line, so that the reader knows who is speaking.
    signed(words: &str) => "handoff: {words}";
    unreadable_event() => "cannot read the event";
    not_an_event(kind: &str, column: usize) =>
        "the event is not hook input with a valid session id ({kind} error at column {column})";
}

impl Reply {
    pub fn to_model(words: String) -> Self {
        Self { to_model: vec![words], ..Self::default() }
    }

    /// How many more bytes the model can be told.
    pub fn room(&self) -> usize {
        MOST_TO_MODEL.saturating_sub(self.to_model.iter().map(|words| words.len() + 1).sum())
    }

    pub fn to_both(words: &str) -> Self {
        Self { to_user: vec![signed(words)], ..Self::to_model(signed(words)) }
    }

    /// `operator` names the running operator through whom this session reaches the user, if it has one.
    pub fn add(&mut self, notice: &Notice, names: &AgentNames, operator: Option<&str>) {
        let line = match notice {
            Notice::Suggestion(suggestion) if suggestion.speech == Speech::TellUser => {
                return self.to_user.push(counting::suggestion_line(suggestion, names));
            }
            Notice::Suggestion(suggestion) => {
                return self.to_model.push(counting::suggestion_request(suggestion, names, operator));
            }
            Notice::Briefing(role, name) => return self.to_model.extend(team::briefing(role, name, names)),
            Notice::BadSetting(problem) => {
                return self.to_user.push(signed(problem));
            }
            Notice::Rename(name) => return self.title = Some(name.clone()),
            Notice::Gate { objections, refused: true } => {
                return self.denial = Some(dispatch::gate_stopped(objections));
            }
            Notice::Gate { objections, refused: false } => dispatch::gate_let_through(objections),
            Notice::Setback { setback, to_model_too } => {
                self.to_user.push(signed(&setback.to_string()));
                if !to_model_too {
                    return;
                }
                setback.to_string()
            }
            Notice::GoalPassedOn => return self.halt = Some(signed(&succession::goal_passed_on())),
            Notice::TypedDuringHandoff => succession::typed_during_handoff(),
            Notice::PostedDuringHandoff => team::posting_is_frozen(),
            Notice::ItemArrived(entry, advice) => items::arrived(entry, advice, names),
            Notice::ItemAskedAgain(entry) => items::asked_again(entry),
            Notice::ItemRepeated(entry) => items::repeated(entry),
            Notice::ItemClosed { key, closes } => items::closed(key, *closes),
            Notice::ItemStaysOpen { key, questions } => items::stays_open(key, questions),
            Notice::AnswerNotDelivered(key) => items::answer_not_delivered(key),
            Notice::ItemsInherited(entries) => items::inherited(entries),
            Notice::Alert { name, alert } => {
                return self.alerts.extend(board::alert(name.as_deref(), alert).as_deref().map(signed));
            }
            Notice::SenderInTrouble(trouble) => board::trouble(trouble),
            Notice::ChildClosed(child) => board::child_closed(child),
            Notice::SendAgain(ids) => match operator {
                Some(address) => team::send_again(&commas(ids), address),
                None => team::send_again_later(&commas(ids), names),
            },
            Notice::SteerSummary => return self.to_model.push(recovery::steer_summary()),
            Notice::AutoStalled => return self.to_user.push(signed(&recovery::auto_stalled())),
            Notice::Held => team::held(),
            Notice::Released { operator } => team::released(operator),
            Notice::HoldNotDelivered { to } => team::hold_not_delivered(to),
            Notice::ReleaseNotDelivered { to } => team::release_not_delivered(to, names),
            Notice::StillHolding(holding) => team::still_holding(holding),
            Notice::ReleaseOwed(holding) => team::release_owed(holding, names),
        };
        self.to_model.push(signed(&line));
    }
}
