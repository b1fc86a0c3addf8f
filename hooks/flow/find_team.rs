//! Which sessions of a team are running.

use super::Workplace;
use crate::host::registry;
use crate::ledger::{Ledger, State};
use crate::rules::role::{Role, answers_to};

impl Workplace {
    /// The running sessions of the team with this slug.
    pub fn teammates(&self, slug: &str) -> Vec<State> {
        let states = registry::live_sittings(&self.paths)
            .into_iter()
            .filter_map(|(session, _)| Ledger::of(&self.paths, &session).read().ok());
        states.filter(|state| state.seat().slug == slug && state.succession.successor().is_none()).collect()
    }

    /// The name of the running operator to whom `state`'s session sends its items, if it does.
    pub fn operator_of(&self, state: &State) -> Option<String> {
        let seat = Some(state.seat()).filter(|seat| seat.sends_items())?;
        let plain = seat.name_of(Role::Operator);
        let by_ledger = self
            .teammates(&seat.slug)
            .into_iter()
            .find(|mate| mate.seat().role == Role::Operator)
            .map(|operator| operator.sender_name());
        by_ledger.or_else(|| {
            (state.team.held
                || registry::live_clients(&self.paths).iter().any(|client| answers_to(&client.name, &plain)))
            .then_some(plain)
        })
    }
}
