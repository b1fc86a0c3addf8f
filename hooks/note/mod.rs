//! Notes: their form, their checks, and the folder that keeps them.

pub mod check;
pub mod compose;
pub mod decisions;
mod document;
mod front;
pub mod secrets;
mod shelf;

pub use document::{Document, INHERITED};
pub use front::{Front, Status, time};
pub use shelf::{Note, Shelf};
