//! A scratch machine to test in.

mod lab;
mod panes;
mod session;
pub mod system;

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
