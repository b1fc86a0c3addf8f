//! Who a prompt came from. The client marks that only in the prompt's text.

const PEER_OPEN: &str = "<cross-session-message ";
const PEER_CLOSE: &str = "</cross-session-message>";

#[derive(Debug, PartialEq, Eq)]
pub enum Prompt<'a> {
    /// By the user, or by a scheduled job, which looks the same.
    Typed,
    Peers(Vec<PeerMessage<'a>>),
    TasksEnded(Vec<TaskEnd<'a>>),
    /// Some other notice of the client's own.
    Notice,
}

#[derive(Debug, PartialEq, Eq)]
pub struct PeerMessage<'a> {
    pub name: String,
    pub address: Option<String>,
    pub body: &'a str,
}

#[derive(Debug, PartialEq, Eq)]
pub struct TaskEnd<'a> {
    pub task: &'a str,
    pub succeeded: bool,
}

impl<'a> Prompt<'a> {
    pub fn of(text: &'a str) -> Self {
        let text = text.trim_start();
        if text.starts_with(PEER_OPEN) {
            // A body may quote the closing tag, so only a close followed by an open divides.
            let divider = format!("{PEER_CLOSE}\n{PEER_OPEN}");
            Self::Peers(text.split(&divider).filter_map(peer_message).collect())
        } else if text.starts_with("<task-notification>") {
            Self::TasksEnded(text.split("<task-notification>").filter_map(task_end).collect())
        } else if ["[Cross-session ", "<teammate-message", "<agent-message"]
            .iter()
            .any(|start| text.starts_with(start))
        {
            Self::Notice
        } else {
            Self::Typed
        }
    }
}

fn peer_message(text: &str) -> Option<PeerMessage<'_>> {
    let (header, rest) = text.split_once("\">")?;
    let attribute = |name: &str| {
        let value = header.split_once(&format!("{name}=\""))?.1.split('"').next()?;
        Some(value.replace("&quot;", "\"").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"))
    };
    let body = rest.rsplit_once(PEER_CLOSE).map_or(rest, |(body, _)| body);
    Some(PeerMessage {
        name: attribute("from-name")?,
        address: attribute("from"),
        body: body.trim_matches('\n'),
    })
}

fn task_end(text: &str) -> Option<TaskEnd<'_>> {
    // A monitor's events have no status, and it runs on.
    Some(TaskEnd { task: element(text, "task-id")?, succeeded: element(text, "status")? == "completed" })
}

/// The text of the first `<name>…</name>`.
pub fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0)
}
