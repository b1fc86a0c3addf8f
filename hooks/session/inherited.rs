//! What a session took over from those before it.

use super::ids::SessionId;
use crate::text::fingerprint;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ancestor {
    pub session: SessionId,
    /// It is copied here so that `recall` still finds it after the ancestor's ledger is pruned.
    pub transcript: Option<PathBuf>,
}

/// One entry of a note's Decisions section, word for word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision(pub String);

impl Decision {
    /// The words alone, so that re-wrapping or a full stop does not make a second decision.
    pub fn wording(&self) -> String {
        self.0.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches('.').to_lowercase()
    }

    /// The name is made from the words, so every note arrives at the same one by itself.
    pub fn name(&self) -> String {
        format!("D-{}", &fingerprint(&self.wording())[..6])
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InheritedEvent {
    /// The predecessor first, then its own ancestors.
    Descended(Vec<Ancestor>),
    Resumed {
        note: PathBuf,
        decisions: Vec<Decision>,
    },
    Retired(Vec<String>),
    /// The first context size after a takeover.
    Baseline(u64),
    /// This session has no launch token to answer, or has answered it.
    TokenSpent,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inherited {
    /// The predecessor comes first, then its predecessor, and so on.
    pub ancestors: Vec<Ancestor>,
    /// The note that this session took up.
    pub note: Option<PathBuf>,
    pub decisions: Vec<Decision>,
    /// The context size just after the session took up its note.
    pub baseline: Option<u64>,
    pub token_spent: bool,
}

impl Inherited {
    pub fn apply(&mut self, event: InheritedEvent) {
        match event {
            InheritedEvent::Descended(mut ancestors) => {
                self.ancestors.retain(|known| !ancestors.iter().any(|new| new.session == known.session));
                ancestors.append(&mut self.ancestors);
                self.ancestors = ancestors;
            }
            InheritedEvent::Resumed { note, decisions } => {
                self.note = Some(note);
                let known: HashSet<String> = self.decisions.iter().map(Decision::wording).collect();
                self.decisions.extend(decisions.into_iter().filter(|new| !known.contains(&new.wording())));
            }
            InheritedEvent::Retired(names) => {
                let names: HashSet<String> = names.into_iter().collect();
                self.decisions.retain(|decision| !names.contains(&decision.name()))
            }
            InheritedEvent::Baseline(tokens) => self.baseline = Some(tokens),
            InheritedEvent::TokenSpent => self.token_spent = true,
        }
    }

    /// Drops what only commands need: the decisions, and all but the two nearest ancestors.
    pub(super) fn shorten(&mut self) {
        self.decisions.clear();
        self.ancestors.truncate(2);
    }

    pub fn descends_from(&self, session: &SessionId) -> bool {
        self.ancestors.iter().any(|ancestor| &ancestor.session == session)
    }
}
