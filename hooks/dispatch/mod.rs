//! Work that the session's own model, the *lead*, hands down to a cheaper one, a *hand*. Each dispatch has
//! a file, and `STATE.md` lists them all.

mod board;
mod proof;
mod record;
pub mod route;
mod shell;
pub mod tokens;
pub mod verify;
mod workspace;

pub use proof::Run;
pub use record::{Dispatch, Status};
pub use workspace::{Change, Workspace};
