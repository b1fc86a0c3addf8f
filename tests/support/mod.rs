//! A scratch machine to test in.

mod lab;
mod panes;
mod session;

pub use lab::{Lab, Ran, executable, fixture, wait_for, wrapped};
pub use panes::{Kind, Mux, Resident};
pub use session::{Said, Session, note, usage_row};

/// Asserts that `text` has every one of `parts`.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "{part:?} is in:\n{text}");
    }
}

/// The same cases on every run, and no file of failures.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
