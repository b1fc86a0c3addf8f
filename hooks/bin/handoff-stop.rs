//! The hook for the end of a turn, however it ended.

fn main() {
    handoff::run_hook("handoff-stop");
}
