//! A session's ledger: an append-only file of events, and the state that they fold into.

mod event;
pub mod prune;
mod state;
mod store;

pub use event::{Event, Line};
pub use state::{Journal, State};
pub use store::{Ledger, Stored};
