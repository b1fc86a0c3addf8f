//! Writes a whole note: the author's text, followed by every fact that we can know without them.

use super::WorkTree;
use super::carry::{self, Carried};
use super::document::{DIVIDER, TOOL_SECTIONS};
use super::front::{Front, OnResume};
use super::secrets::redact;
use crate::say;
use crate::session::State;
use crate::session::ids::ItemId;
use crate::session::inherited::Kind;
use crate::session::role::Role;
use crate::text::markdown::{bullets, fenced, under_headings};
use crate::text::one_line;
use std::path::Path;

pub struct Facts<'a> {
    pub front: Front,
    pub state: &'a State,
    pub carried: &'a Carried,
    /// The running planners of an operator's team.
    pub planners: Vec<State>,
    pub own_pane: Option<String>,
    /// These two have a line for each child pane and each unfinished job.
    pub panes: Vec<String>,
    pub jobs: Vec<String>,
    pub tree: WorkTree,
}

impl Facts<'_> {
    pub fn note(&self, authored: &str, path: &Path) -> String {
        let state = self.state;
        let uncommitted = self.tree.uncommitted.iter().map(|line| format!("`{}`", one_line(line, 300)));
        let written_by = self.front.session.as_ref().map(say::notes::written_by).unwrap_or_default();
        let bodies: [String; TOOL_SECTIONS.len()] = [
            carry::section(&self.carried.kept, Kind::LooseEnd),
            state.inbox.open().map(say::items::in_full).collect::<Vec<_>>().join("\n"),
            bullets(state.inbox.unshown().map(say::items::with_answers)),
            bullets(self.team()),
            bullets(&self.panes),
            bullets(&self.jobs),
            bullets(
                self.carried.retired.named().map(|(name, bullet)| say::notes::was_retired(&name, &bullet.0)),
            ),
            bullets(state.counts.posts.iter().map(ToString::to_string)),
            say::notes::list(uncommitted.chain(self.tree.failure.clone()), 50, "git status"),
            carry::section(&self.carried.kept, Kind::Decision),
            format!("{}\n{written_by}", fenced(&prompt(&self.front, state, path))),
        ];
        let added = redact(&under_headings(TOOL_SECTIONS.into_iter().zip(bodies)));
        format!("{}\n{authored}\n\n{DIVIDER}\n{added}", self.front.render())
    }

    fn team(&self) -> Vec<String> {
        let (state, role, name) = (self.state, self.state.team_role(), self.state.sender_name());
        if role.role == Role::Solo {
            return Vec::new();
        }
        let mut lines = vec![
            say::team::written_by(&name, &self.own_pane.clone().unwrap_or_else(say::team::no_pane)),
            say::team::milestone(self.front.milestone.as_deref().unwrap_or(&role.slug)),
        ];
        if let Some(number) = self.front.next_item {
            lines.push(say::team::next_item_id(&ItemId::new(&name, number)));
        }
        if role.role == Role::Planner {
            lines.push(say::team::own_kind(&role));
        }
        if state.team.held {
            lines.push(say::team::is_holding());
        }
        for planner in &self.planners {
            lines.push(say::team::running_planner(&planner.sender_name(), &planner.team_role()));
        }
        if role.role == Role::Operator {
            lines.push(say::team::who_holds(&state.team));
        }
        lines.extend(state.team.asked.iter().map(say::team::still_unanswered));
        lines.extend(state.team.failures.iter().map(say::team::failed_handoff));
        lines
    }
}

/// The next session's first prompt. It ends with the note's path.
pub fn prompt(front: &Front, state: &State, path: &Path) -> String {
    let (role, name) = (state.team_role(), state.sender_name());
    let mut sentences = Vec::new();
    let waits = front.on_resume == Some(OnResume::Wait);
    if !waits && let Some(change) = &front.openspec {
        sentences.push(format!("/opsx:apply {change}"));
    }
    if role.role != Role::Solo {
        sentences.push(say::notes::prompt_role(&name, &role));
        if let Some(number) = front.next_item {
            let milestone = front.milestone.as_deref().unwrap_or(&role.slug);
            sentences.push(say::notes::prompt_next_item(milestone, &ItemId::new(&name, number)));
        }
    }
    sentences.push(if waits { say::notes::prompt_wait(path) } else { say::notes::prompt_continue(path) });
    sentences.join(" ")
}

/// The path of the note that a prompt of that form names.
pub fn note_in_prompt(prompt: &str) -> Option<&str> {
    let (_, path) = prompt.split_once(say::notes::PROMPT_MARK)?;
    // The first release put `@` before the path, and quotes around one with a space.
    let path = path.lines().next()?.trim();
    path.starts_with(['/', '@']).then(|| path.trim_start_matches('@').trim_matches('"'))
}
