//! The jobs that span several stores, shared by the hooks and the CLI.
//!
//! In a handoff they run in this order: [`draft`], [`save`], [`start`], [`launch`], [`arrive`],
//! [`close`], [`resume`]. [`takeover`] moves the work between ledgers for the last three.

pub mod arrive;
pub mod children;
pub mod close;
pub mod draft;
mod drift;
mod find_note;
mod find_team;
pub mod launch;
pub mod rescue;
pub mod resume;
pub mod save;
pub mod start;
pub mod sweep;
pub mod takeover;
mod workplace;

pub use workplace::Workplace;
