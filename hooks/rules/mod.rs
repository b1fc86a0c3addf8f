//! What counts, what is due and what may close. Nothing here touches a file, a clock or a
//! process: callers bring the facts.

pub mod advice;
pub mod client;
pub mod context;
pub mod count;
pub mod gate;
pub mod heritage;
pub mod ids;
pub mod items;
pub mod policy;
pub mod role;
pub mod shell;
pub mod succession;
pub mod sweep;
pub mod team;
pub mod turn;
