//! Work handed down to a cheaper model: a file for each dispatch, and `STATE.md` over them all.

mod board;
mod record;
mod shell;
pub mod verify;
mod workspace;

pub use record::{Dispatch, Status};
pub use workspace::{Change, Workspace};
