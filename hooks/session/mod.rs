//! One session: its events, the state that they add up to, and how it reacts to a hook.
//!
//! Nothing here touches a file, a clock or a process, and nothing here is worded for a reader.
//! Callers bring the facts, and `say` supplies the words.

pub mod advice;
mod archive;
pub mod auto;
pub mod client;
pub mod condition;
pub mod context;
pub mod count;
mod event;
pub mod gate;
pub mod hook_event;
pub mod ids;
pub mod inherited;
pub mod items;
mod journal;
pub mod ownership;
pub mod policy;
pub mod react;
pub mod request;
pub mod role;
mod shell;
mod state;
pub mod succession;
pub mod team;
pub mod turn;

pub use archive::Archive;
pub use event::{Event, Line};
pub use journal::Journal;
pub use state::State;
