//! What pairing works with, and the questions that each kind of evidence asks of a new address.

use std::collections::HashMap;

use crate::config::index::BlockAddress;
use crate::config::module::Module;
use crate::model::evaluation::{Basis, Evaluator, Presence};
use crate::model::outlook::{Cause, Outcome, Outlook};
use crate::model::refactoring::ledger::Ledger;
use crate::model::refactoring::statements::Statements;
use crate::state::State;
use crate::state::provider_ref::ProviderRef;
use crate::state::values::{ObjectIndex, StoredAttributes};
use crate::value::addr::InstanceAddr;

/// The evidence that takes I/O. It is asked for only when it could settle something.
pub trait Witness {
    fn stored_attributes(&self, wanted: &[ObjectIndex]) -> HashMap<ObjectIndex, StoredAttributes>;

    /// The block that took the place of `gone` in one commit, with the same body.
    fn successor(&self, module: &Module, gone: &BlockAddress) -> Option<BlockAddress>;
}

pub struct Case<'c, 'a> {
    pub statements: &'c Statements<'c>,
    pub evaluator: &'c Evaluator<'a>,
    pub state: &'c State,
    pub ledger: &'c Ledger<'c>,
    pub witness: &'c dyn Witness,
}

/// An object that would be destroyed because nothing declares its address.
pub struct Orphan<'c> {
    /// Its index among the outcomes.
    pub outcome: usize,
    pub object: ObjectIndex,
    /// After the moves.
    pub address: InstanceAddr,
    pub cause: Cause,
    /// How many calls lead to the module that lacks it.
    pub depth: usize,
    pub provider: Option<&'c ProviderRef>,
}

/// How the provider configuration at a new address stands to the one that made an object.
#[derive(Clone, Copy, PartialEq)]
pub enum ProviderFit {
    Same,
    /// The old one is gone, so nothing shows that both lead to one account and region.
    Replaced,
    Other,
}

impl<'c> Case<'c, '_> {
    pub fn orphans(&self, outlook: &Outlook) -> Vec<Orphan<'c>> {
        let orphan = |(outcome, found): (usize, &Outcome)| {
            let loss = found.loss()?;
            if matches!(
                loss.cause,
                Cause::MoveBlocked | Cause::Removed | Cause::Deposed | Cause::Tainted
            ) {
                return None;
            }
            let (entry, _) = self.state.object(found.object)?;
            Some(Orphan {
                outcome,
                object: found.object,
                address: found.address(self.state)?.into_owned(),
                cause: loss.cause,
                depth: loss.depth,
                provider: entry.providers.first().and_then(|field| field.reference()),
            })
        };
        outlook
            .outcomes
            .iter()
            .enumerate()
            .filter_map(orphan)
            .collect()
    }

    /// What it rests on, if no object has this address and the configuration may declare it.
    pub fn vacancy_at(&self, address: &InstanceAddr) -> Option<Basis> {
        let InstanceAddr {
            module,
            resource,
            key,
        } = address;
        if self.ledger.has(module, resource, Some(key)) {
            return None;
        }

        match self.evaluator.find_resource(module, resource, key) {
            Presence::Declared(basis) => Some(basis),
            Presence::Possible | Presence::NotSeen => Some(Basis::default()),
            Presence::Absent(_) => None,
        }
    }

    /// `moves_with_call` says that the object's module moves as a whole, with any `provider` block in it.
    pub fn provider_fit(
        &self,
        orphan: &Orphan,
        to: &InstanceAddr,
        moves_with_call: bool,
    ) -> ProviderFit {
        let root = self.evaluator.root;
        let (Some(stored), Some(new)) = (
            orphan.provider,
            root.configuration_of(&to.module.path(), &to.resource),
        ) else {
            return if moves_with_call {
                ProviderFit::Same
            } else {
                ProviderFit::Other
            };
        };

        let is_same_source = stored
            .provider(root.release.tool)
            .is_none_or(|old| root.translate(old) == new.provider);
        let levels_up = |address: &InstanceAddr, configured: &[String]| {
            address.module.0.len().checked_sub(configured.len())
        };
        let came_along = moves_with_call
            && stored.module.0.len() > orphan.depth
            && !new.module.0.is_empty()
            && levels_up(&orphan.address, &stored.module.0) == levels_up(to, &new.module.0);

        if !is_same_source {
            ProviderFit::Other
        } else if stored.alias == new.alias && (stored.module == new.module || came_along) {
            ProviderFit::Same
        } else if root.lacks_configuration(stored) {
            ProviderFit::Replaced
        } else {
            ProviderFit::Other
        }
    }
}
