//! What must be shown before a dispatch is accepted. It is kept apart from the dispatch's own file, which
//! the hand can rewrite.

use super::record::{Dispatch, EVIDENCE, Status};
use crate::say::dispatch as say;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Proof {
    pub format: u32,
    /// The fingerprint of the Verify block when the dispatch was sent. It is empty if there was no block.
    sent: Option<String>,
    /// The fingerprint of the block at its last run, if that run passed.
    passed: Option<String>,
    /// How often the dispatch has been sent back for rework.
    rounds: u32,
}

impl Proof {
    /// Follows a dispatch to its new status, or refuses that. Returns the status with its round filled in.
    pub fn advance(&mut self, dispatch: &Dispatch, status: Status) -> Result<Status> {
        let before = dispatch.status().ok();
        match status {
            Status::Accepted => self.check(dispatch)?,
            // Rework sends it again, with whatever Verify block the lead now wants.
            Status::Rework(round) => {
                if let Some(Status::Rework(Some(last))) = before {
                    self.rounds = self.rounds.max(last);
                }
                self.rounds = round.unwrap_or(self.rounds.saturating_add(1));
                self.send(dispatch);
                return Ok(Status::Rework(Some(self.rounds)));
            }
            Status::Running if matches!(before, Some(Status::Pending | Status::Rework(_))) => {
                self.send(dispatch)
            }
            Status::Running | Status::Returned if self.sent.is_none() => self.send(dispatch),
            // A run from before the work came back says nothing about that work.
            Status::Running | Status::Returned if before != Some(status) => self.passed = None,
            Status::Pending => (self.sent, self.passed) = (None, None),
            Status::Running | Status::Returned | Status::Abandoned => {}
        }
        Ok(status)
    }

    fn send(&mut self, dispatch: &Dispatch) {
        (self.sent, self.passed) = (Some(dispatch.verify_hash().unwrap_or_default()), None);
    }

    /// Records a run of the Verify block. Returns whether that is the block that was sent.
    pub fn record_run(&mut self, dispatch: &Dispatch, passed: bool) -> bool {
        // If somebody changed the status by hand, the sending was never recorded.
        if self.sent.is_none() && dispatch.status().is_ok_and(|status| status != Status::Pending) {
            self.send(dispatch);
        }
        let block = dispatch.verify_hash();
        let is_as_sent = self.sent.is_none() || self.sent == block;
        self.passed = if passed { block } else { None };
        is_as_sent
    }

    fn check(&self, dispatch: &Dispatch) -> Result<()> {
        let (name, block) = (dispatch.name(), dispatch.verify_hash());
        ensure!(dispatch.has_evidence(), say::no_evidence(&name, EVIDENCE));
        ensure!(self.sent.is_some(), say::never_sent(&name));
        ensure!(self.sent == Some(block.clone().unwrap_or_default()), say::block_changed(&name));
        ensure!(block.is_some() && self.passed == block, say::no_passing_run(&name));
        Ok(())
    }
}
