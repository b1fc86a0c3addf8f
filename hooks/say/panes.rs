//! Multiplexers, the pane ledger and the sweep.

use super::AgentNames;
use crate::session::client::Pane;
use crate::session::ids::PaneId;
use crate::text::{error_line, one_line};
use std::fmt;
use std::path::Path;

sentences! {
    // Which pane a session is in.
    not_in_a_multiplexer(multiplexers: &str) => "this session is not in {multiplexers}";
    under_a_shared_server() => "this session runs under its agent's shared server, so no pane is known to be its own";
    several_claims() => "more than one multiplexer claims this session, and none can be confirmed";
    no_pane_id(multiplexer: &str) => "{multiplexer} gave this session no pane id";
    stale_id(multiplexer: &str, pane: &PaneId) => "{multiplexer} has no pane {:?}; the id is stale", pane.as_str();
    someone_elses(pane: &Pane) => "{pane} does not hold this session; the id is stale or was reissued";
    inside_another_client(pane: &Pane) => "this client runs inside another one, which owns {pane}";

    // What a multiplexer did wrong.
    unknown_multiplexer(name: &str) => "this release does not know the multiplexer {name:?}; upgrade it";
    not_a_pane_id(pane: &PaneId, multiplexer: &str, example: &str) =>
        "{:?} is not a {multiplexer} pane id, which looks like {example}", pane.as_str();
    refused(multiplexer: &str, code: &str, message: &str) =>
        "{multiplexer} failed with {code}: {}", one_line(message, 300);
    answered_nonsense(multiplexer: &str, answer: &str, expected: &str) =>
        "{multiplexer} answered {:?}, which is not the {expected} expected", one_line(answer, 100);
    server_restarted(multiplexer: &str) =>
        "the {multiplexer} server was restarted, so the pane ids that this session knows may have been reissued";
    background_has_no_tabs() => "a background session has no terminal";
    opened_but_empty(pane: &Pane) => "{pane} was opened but nothing was started in it";

    // The pane ledger.
    report_when_finished() =>
        "When you have finished and need nothing from the user, run `handoff pane update --suggestion \
         closeable`, so that this pane can be closed. Say `reusable` instead if your context is worth keeping.";
    recorded(pane: &PaneId) => "Recorded pane {pane}.";
    none() => "No child panes.";
    no_ledger(names: &AgentNames) =>
        "there is no pane ledger here; run this inside {}, or set HERDR_LEDGER or OFFICE_STATE_DIR", names.product;
    ledger_is_utf16(ledger: &Path) => "{} is saved as UTF-16; save it as UTF-8", ledger.display();
    unreadable_rows(ledger: &Path, lines: &str) =>
        "{}: line {lines} is not one JSON object with a pane_id; it is kept, and not used", ledger.display();
    ledger_keeps_changing(ledger: &Path) => "another tool keeps changing {}; try again", ledger.display();
    already_a_child(pane: &PaneId, owner: &PaneId) =>
        "pane {pane} is already recorded as a child of pane {owner}; nothing was changed";
    other_multiplexer() => "the caller is not in the multiplexer that has such ids";
    absent(pane: &PaneId) => "there is no pane {pane} now, so a sweep will never close one of that id";
    not_inspected(pane: &PaneId, error: &anyhow::Error) => "pane {pane} could not be looked at: {error:#}";
    no_own_pane() => "the caller has no pane of its own; give --pane ID";
    closed_meanwhile() => "the pane was closed meanwhile";
    not_in_ledger(panes: &str, ledger: &Path) =>
        "pane {panes} is not in {}; its owner records it with `handoff pane add`, and a child needs \
         HERDR_LEDGER set to the owner's ledger",
        ledger.display();
    nothing_started() => "nothing was started";
    open_but_not_recorded(pane: &Pane) => "{pane} is open, but was not recorded";

    // Why a sweep leaves a pane.
    nothing_closed() => "nothing was closed, because the caller's own pane is not known";
    keeps_its_row(pane: &PaneId, reason: &str) => "pane {pane} keeps its row: {reason}";
    asked_to_be_kept(pane: &PaneId) => "it asked to be kept; to compact it, type /compact in pane {pane}";
    is_gone() => "the pane is gone";
    is_the_callers() => "it is the caller's own pane";
    is_the_last() => "it is its workspace's last pane";
    id_was_reissued() => "its id now names another terminal";
    has_another_session() => "another session is in it now";
    has_another_agent() => "another kind of agent is in it now";
    has_another_command() => "another command is in its foreground";
    is_suspended() => "its client is suspended";
    would_close_a_group() => "it is the last pane of a workspace that has worktree workspaces, which would close with it";
    is_working() => "it is working";
    is_blocked() => "it is blocked and needs the user";
    input_box_unread() => "its screen could not be read, so it may hold unsent text";
    ledger_unread() => "its session's ledger could not be read in full, so it may be waiting for something";
    children_unknown(error: &anyhow::Error) => "Some child panes may be missing here: {}", error_line(error, 300);
    user_is_typing() => "the user is typing in it";
    has_not_reported() => "it is idle and has not reported that it finished";
    state_is_unknown() => "its state is unknown";
    is_a_sender() => "it is a team's sender, which waits for messages between turns";
    asks_a_question() => "its last reply asks the user a question";
    hit_an_api_error() => "its last turn ended in an API error";
    has_background_work() => "it has background work";
    has_open_items() => "it has open items";
}

impl fmt::Display for Pane {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_in_the_background() {
            return write!(f, "background session {}", self.id());
        }
        write!(f, "{} pane {} (tab {})", self.address.server.kind, self.id(), self.tab)
    }
}
