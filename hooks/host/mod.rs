//! The machine: environment, files, locks, processes and git. Each has one door, here.

pub mod env;
pub mod faults;
pub mod file;
pub mod git;
pub mod lock;
pub mod paths;
pub mod process;
pub mod registry;
pub mod run;
