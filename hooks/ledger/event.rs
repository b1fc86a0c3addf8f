//! The ledger's format. Released ledgers must always open: add variants and defaulted fields, and
//! never rename one.

use crate::rules::advice::AdviceEvent;
use crate::rules::client::Client;
use crate::rules::count::CountEvent;
use crate::rules::heritage::HeritageEvent;
use crate::rules::items::ItemEvent;
use crate::rules::role::{Alias, Seat};
use crate::rules::succession::Step;
use crate::rules::team::TeamEvent;
use crate::rules::turn::TurnEvent;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Deserializer, Serialize, de};

const VERSION: u32 = 1;

/// Events are tagged from outside, as `{"count": {…}}`, because serde reads that form without
/// buffering and every hook reads every line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Client(Box<Client>),
    Role(Seat),
    Alias(Alias),
    Count(CountEvent),
    Item(ItemEvent),
    Advice(AdviceEvent),
    Turn(TurnEvent),
    Handoff(Step),
    Team(TeamEvent),
    Heritage(HeritageEvent),
    /// The user was told of the problem with this fingerprint.
    Warned(String),
    /// The named batch of waiting events is in the ledger now.
    Merged(String),
}

impl Event {
    /// Whether it says what happened, as against what was decided or said. A decision made without
    /// the lock might be made twice, so only facts wait for it.
    pub fn is_fact(&self) -> bool {
        match self {
            Self::Client(_)
            | Self::Role(_)
            | Self::Alias(_)
            | Self::Count(_)
            | Self::Turn(_)
            | Self::Heritage(_) => true,
            Self::Item(event) => *event != ItemEvent::Announced,
            Self::Team(event) => *event != TeamEvent::Nudged,
            Self::Advice(event) => matches!(event, AdviceEvent::Muted(_) | AdviceEvent::Compacted { .. }),
            Self::Handoff(_) | Self::Warned(_) | Self::Merged(_) => false,
        }
    }

    /// Whether it is worth waiting for the disk, to survive a power cut.
    pub fn is_precious(&self) -> bool {
        matches!(self, Self::Item(ItemEvent::Arrived(_) | ItemEvent::Inherited(_)) | Self::Handoff(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    v: u32,
    #[serde(deserialize_with = "strict_time")]
    pub at: DateTime<Utc>,
    pub event: Event,
}

impl Line {
    pub fn new(at: DateTime<Utc>, event: Event) -> Self {
        Self { v: VERSION, at, event }
    }

    /// `None` for a torn line, or one from a later release.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_str::<Self>(str::from_utf8(bytes).ok()?).ok().filter(|line| line.v == VERSION)
    }
}

/// chrono's own deserializer takes many forms, slowly, and every hook reads every line.
fn strict_time<'de, D: Deserializer<'de>>(field: D) -> Result<DateTime<Utc>, D::Error> {
    DateTime::parse_from_rfc3339(<&str>::deserialize(field)?)
        .map(|time| time.to_utc())
        .map_err(de::Error::custom)
}
