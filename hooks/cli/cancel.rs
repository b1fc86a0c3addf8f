//! `handoff cancel`.

use super::out::Out;
use crate::say;
use crate::scope::Scope;
use crate::session::succession::Step;
use crate::succession::start;
use anyhow::Result;

pub fn run(scope: &Scope, out: &Out) -> Result<()> {
    let (ledger, why) = (scope.ledger()?, say::succession::was_cancelled());
    let before = ledger.read_brief()?;
    let mut message = if let Some(launch) = before.succession.launch() {
        start::revoke(scope, &launch.token, &why)?;
        say::succession::launch_cancelled()
    } else if before.succession.is_under_way() || before.succession.is_closing_soon() {
        say::succession::cancelled()
    } else {
        say::succession::nothing_to_cancel()
    };
    // If a successor has acknowledged meanwhile, this step is refused and says so.
    ledger.update(|journal| {
        if journal.succession.is_under_way() || journal.succession.is_closing_soon() {
            journal.step(Step::Abandoned { why: why.clone() })?;
        }
        Ok(())
    })?;
    if !before.team.holders.is_empty() {
        message = format!("{message} {}", say::team::release_owed(&before.team, scope.names()));
    }
    out.say(&message)
}
