//! The operating system: the environment, files, locks, processes and git. Other modules reach each of
//! these only through here.

pub mod env;
pub mod file;
pub mod git;
pub mod lock;
pub mod process;
pub mod run;

/// Does two jobs at once, the first on a thread of its own.
pub fn side_by_side<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|threads| {
        let (first, second) = (threads.spawn(first), second());
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}
