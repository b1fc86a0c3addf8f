//! What a session took over from those before it.

use super::ids::SessionId;
use crate::text::fingerprint;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ancestor {
    pub session: SessionId,
    /// Kept here so that `recall` outlives the ancestor's pruned ledger.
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

    /// Derived from the words, so it is the same in every note with no counter to carry.
    pub fn name(&self) -> String {
        format!("D-{}", &fingerprint(&self.wording())[..6])
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HeritageEvent {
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

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heritage {
    /// Nearest first.
    pub ancestors: Vec<Ancestor>,
    pub note: Option<PathBuf>,
    pub decisions: Vec<Decision>,
    pub baseline: Option<u64>,
    pub token_spent: bool,
}

impl Heritage {
    pub fn apply(&mut self, event: HeritageEvent) {
        match event {
            HeritageEvent::Descended(mut ancestors) => {
                self.ancestors.retain(|known| !ancestors.iter().any(|new| new.session == known.session));
                ancestors.append(&mut self.ancestors);
                self.ancestors = ancestors;
            }
            HeritageEvent::Resumed { note, decisions } => {
                self.note = Some(note);
                let known: Vec<String> = self.decisions.iter().map(Decision::wording).collect();
                self.decisions.extend(decisions.into_iter().filter(|new| !known.contains(&new.wording())));
            }
            HeritageEvent::Retired(names) => {
                self.decisions.retain(|decision| !names.contains(&decision.name()))
            }
            HeritageEvent::Baseline(tokens) => self.baseline = Some(tokens),
            HeritageEvent::TokenSpent => self.token_spent = true,
        }
    }

    pub fn descends_from(&self, session: &SessionId) -> bool {
        self.ancestors.iter().any(|ancestor| &ancestor.session == session)
    }
}
