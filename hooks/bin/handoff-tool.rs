//! The hook for tool calls: PostToolUse, PostToolUseFailure, and PreToolUse on Agent.

fn main() {
    handoff::on::run("handoff-tool", handoff::on::tool::handle);
}
