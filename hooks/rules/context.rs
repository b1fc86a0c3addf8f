//! How full a session is, against the point where the client would compact it.

use super::client::Compaction;
use crate::text::thousands;
use serde::{Deserialize, Serialize};
use std::fmt;

const DEFAULT_WINDOW: u64 = 400_000;
/// The client compacts about this far below its window.
const COMPACTION_RESERVE: u64 = 33_000;
/// A successor grows by this much before context can make it due, or a heavy start would hand
/// off for ever.
pub const SUCCESSOR_GROWTH: u64 = 30_000;

/// One row of a transcript that gives the context size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reading {
    pub tokens: u64,
    /// Where the row starts, which tells it from a later row of the same size.
    pub offset: u64,
    /// The row is a compaction's boundary, not a response.
    pub compacted: bool,
}

/// Every source of the window, in order of precedence.
#[derive(Clone, Copy, Debug, Default)]
pub struct Windows {
    pub own_setting: Option<u64>,
    pub environment: Compaction,
    pub client_setting: Option<u64>,
    pub told: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gauge {
    pub tokens: Option<u64>,
    pub limit: u64,
    /// Nobody told or set a size, so the limit is a guess and no percentage is shown.
    pub assumed: bool,
}

impl Gauge {
    pub fn new(tokens: Option<u64>, windows: Windows) -> Self {
        let set = windows.own_setting.or(windows.environment.window).or(windows.client_setting);
        let told = windows.told.filter(|&size| size > 0);
        let window = set.unwrap_or(DEFAULT_WINDOW).min(told.unwrap_or(u64::MAX));
        let reserve =
            if windows.environment.disabled || window <= COMPACTION_RESERVE { 0 } else { COMPACTION_RESERVE };
        Self { tokens, limit: (window - reserve).max(1), assumed: set.is_none() && told.is_none() }
    }

    pub fn percent(&self) -> Option<u64> {
        self.tokens.filter(|_| !self.assumed).map(|tokens| tokens.saturating_mul(100) / self.limit)
    }

    /// `141k of 367k (38%)`, or as much of that as is known.
    pub fn with_percent(&self) -> String {
        self.percent().map_or_else(|| self.to_string(), |percent| format!("{self} ({percent}%)"))
    }

    /// Whether it has reached `percent` of the limit. A level that is off is never reached.
    pub fn reached(&self, percent: Option<u64>) -> bool {
        self.tokens
            .zip(percent)
            .is_some_and(|(tokens, percent)| tokens.saturating_mul(100) >= self.limit.saturating_mul(percent))
    }
}

impl fmt::Display for Gauge {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.tokens {
            None => f.write_str("unknown"),
            Some(tokens) if self.assumed => f.write_str(&thousands(tokens)),
            Some(tokens) => write!(f, "{} of {}", thousands(tokens), thousands(self.limit)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_is_where_the_client_would_compact() {
        let told = |size| Windows { told: Some(size), ..Windows::default() };
        let disabled = Compaction { window: None, disabled: true };
        for (windows, limit) in [
            (told(200_000), 167_000),
            (told(1_000_000), 367_000),
            (Windows { client_setting: Some(600_000), ..told(1_000_000) }, 567_000),
            (Windows { client_setting: Some(600_000), ..told(200_000) }, 167_000),
            (
                Windows { own_setting: Some(300_000), client_setting: Some(600_000), ..told(1_000_000) },
                267_000,
            ),
            (Windows { environment: disabled, ..told(200_000) }, 200_000),
        ] {
            assert_eq!(Gauge::new(None, windows).limit, limit, "{windows:?}");
        }
    }

    #[test]
    fn an_assumed_window_shows_no_percentage_but_still_makes_due() {
        let gauge = Gauge::new(Some(280_000), Windows::default());
        assert_eq!((gauge.percent(), gauge.to_string().as_str()), (None, "280k"));
        assert!(gauge.reached(Some(75)) && !gauge.reached(Some(90)) && !gauge.reached(None));
    }
}
