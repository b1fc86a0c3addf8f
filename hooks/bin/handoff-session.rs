//! The hook for a session's life: SessionStart, UserPromptSubmit and SessionEnd.

fn main() {
    handoff::on::run("handoff-session", handoff::on::session::handle);
}
