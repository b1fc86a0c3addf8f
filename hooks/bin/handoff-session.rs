//! The hook for a session's start, its prompts and its end.

fn main() {
    handoff::run_hook("handoff-session");
}
