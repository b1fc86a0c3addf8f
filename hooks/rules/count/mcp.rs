//! The GitHub MCP server's equivalents of `gh issue`.

use super::evidence::issue_urls;
use super::{Action, Hit};
use serde_json::Value;

/// Whether the tool named `mcp__<server>__<tool>` may write an issue.
pub fn is_issue_tool(name: &str) -> bool {
    name.starts_with("mcp__") && name.contains("issue")
}

/// Servers are named by their users, so it is the issue URL in the answer that says GitHub.
pub fn mcp_hit(name: &str, input: &Value, output: &str) -> Vec<Hit> {
    let tool = name.rsplit("__").next().unwrap_or_default();
    let updates = match (tool, input["method"].as_str()) {
        ("create_issue", _) | ("issue_write", Some("create")) => false,
        ("update_issue" | "update_issue_body" | "update_issue_state", _)
        | ("issue_write", Some("update")) => true,
        _ => return Vec::new(),
    };
    let answer: Value = serde_json::from_str(output).unwrap_or_default();
    let url = ["html_url", "url"].iter().find_map(|key| issue_urls(answer[key].as_str()?).next());
    let Some(url) = url.or_else(|| issue_urls(output).next().filter(|_| !answer.is_object())) else {
        return Vec::new();
    };
    let actions = [
        (!updates, Action::Created),
        (updates && input["body"].is_string(), Action::BodyEdited),
        (updates && input["state"] == "closed", Action::Closed),
    ];
    let done = actions.into_iter().filter(|(done, _)| *done);
    done.map(|(_, action)| Hit { action, number: Some(url.number), repo: url.repo.clone() }).collect()
}
