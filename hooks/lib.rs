//! handoff tells a Claude Code session when to hand off, and carries its work to a fresh one.
//!
//! Each layer imports only from those above it:
//!
//! 1. Pure: [`text`], [`markdown`], [`rules`], [`wire`].
//! 2. The machine: [`host`].
//! 3. One store or outside program each: [`ledger`], [`settings`], [`transcript`], [`mux`], then
//!    [`note`], [`panes`], [`dispatch`], [`install`].
//! 4. Jobs that span stores: [`flow`].
//! 5. Entry points: [`on`] for hook events, [`cli`] for commands.
//!
//! The library exists for the executables and their tests; it is not a stable interface.

pub mod cli;
pub mod dispatch;
pub mod flow;
pub mod host;
pub mod install;
pub mod ledger;
pub mod markdown;
pub mod mux;
pub mod note;
pub mod on;
pub mod panes;
pub mod rules;
pub mod settings;
pub mod text;
pub mod transcript;
pub mod wire;
