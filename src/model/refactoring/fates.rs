//! Decides what becomes of each object once the moves are made.

use std::rc::Rc;

use super::ledger::{Ledger, Slot, Trail};
use super::statements::{Removal, Statements};
use crate::config::blocks::MergedBlock;
use crate::model::evaluation::{Absence, Evaluator, Frame, Lack, Presence};
use crate::model::outlook::{Cause, Fate, Loss, Outcome};
use crate::state::{Instance, State};
use crate::value::addr::{Mode, ModuleInstance};
use crate::value::release::Tool;

/// The outcomes of the managed objects that do not simply stay, in the order of the file.
pub fn judge(
    statements: &Statements,
    evaluator: &Evaluator,
    state: &State,
    ledger: &Ledger,
) -> Vec<Outcome> {
    let mut outcomes = Vec::new();

    for (module, slots) in &ledger.modules {
        let (presence, frame) = evaluator.find_module(module);
        let removals = statements.removals.iter();
        let judge = Judge {
            evaluator,
            state,
            module,
            presence,
            frame,
            removals: removals
                .filter(|removal| removal.from.leads_to(module))
                .collect(),
        };

        // A block outlasts the instances of its module, and so does its `lifecycle`.
        let declaring = evaluator.root.module_at(&module.path());
        let mut last_block = (None, None);
        for (slot, trail) in slots
            .iter()
            .filter(|(slot, _)| slot.resource.mode == Mode::Managed)
        {
            if last_block.0 != Some(slot.resource) {
                let block =
                    declaring.and_then(|module| module.blocks().at(&slot.resource.to_string()));
                last_block = (Some(slot.resource), block);
            }
            outcomes.extend(judge.outcome(*slot, trail, last_block.1));
        }
    }

    outcomes.sort_by_key(|outcome| outcome.object);
    outcomes
}

/// Judges the objects of one module.
struct Judge<'j, 'a> {
    evaluator: &'j Evaluator<'a>,
    state: &'j State,
    module: &'j ModuleInstance,
    presence: Presence,
    frame: Option<Rc<Frame<'a>>>,
    removals: Vec<&'j Removal>,
}

impl<'a> Judge<'_, 'a> {
    fn outcome(
        &self,
        slot: Slot,
        trail: &Trail,
        block: Option<MergedBlock<'a>>,
    ) -> Option<Outcome> {
        let (entry, instance) = self.state.object(slot.object)?;
        let presence = match &self.frame {
            Some(frame) => self
                .evaluator
                .find_instance(&self.presence, frame, block, slot.key),
            None => self.presence.clone(),
        };

        // Only the provider can tell whether an object takes another type.
        let fate = if entry.address.resource.kind != slot.resource.kind {
            Fate::Converted
        } else {
            self.fate(slot, trail, instance, block, &presence)
        };

        (trail.has_moved || !matches!(fate, Fate::Stays)).then(|| Outcome {
            object: slot.object,
            moved_to: trail.has_moved.then(|| Box::new(slot.address(self.module))),
            is_moved_by_block: trail.moved_by.is_some(),
            fate,
        })
    }

    fn fate(
        &self,
        slot: Slot,
        trail: &Trail,
        instance: &Instance,
        block: Option<MergedBlock>,
        presence: &Presence,
    ) -> Fate {
        let lifecycle = |name| block?.lifecycle(name);
        let protection =
            lifecycle("prevent_destroy").filter(|flag| flag.constant().as_bool() == Some(true));
        let protected_by = protection
            .filter(|_| !instance.is_deposed)
            .map(|flag| flag.span());

        let covering = self
            .removals
            .iter()
            .filter(|removal| removal.from.covers(self.module, slot.resource, slot.key));

        let mut loss = match presence {
            Presence::NotSeen if covering.clone().next().is_some() => Loss::new(Cause::Removed),
            Presence::NotSeen => return Fate::Stays,
            Presence::Absent(absence) => self.loss(absence, trail),
            _ if instance.is_deposed => Loss::new(Cause::Deposed),
            Presence::Declared(basis) if instance.is_tainted && protected_by.is_some() => Loss {
                basis: basis.clone(),
                ..Loss::new(Cause::Tainted)
            },
            _ => return Fate::Stays,
        };

        let release = &self.evaluator.root.release;
        let destroys =
            |removal: &Removal| removal.destroys.unwrap_or(release.tool == Tool::Terraform);
        let is_spared = instance.is_spared
            || lifecycle("destroy").is_some_and(|flag| flag.constant().as_bool() != Some(true));

        match covering.min_by_key(|removal| destroys(removal)) {
            Some(removal) if !destroys(removal) => {
                return Fate::Forgotten(Some(removal.span.clone()));
            }
            Some(removal) => {
                (loss.cause, loss.place) = (Cause::Removed, Some(removal.span.clone()))
            }
            None if is_spared && release.is_from(Tool::Tofu, 1, 12) => {
                return Fate::Forgotten(None);
            }
            None if instance.is_deposed => loss = Loss::new(Cause::Deposed),
            None => {}
        }
        Fate::Destroyed(Box::new(Loss {
            protected_by,
            ..loss
        }))
    }

    fn loss(&self, absence: &Absence, trail: &Trail) -> Loss {
        // A block misses only if it names what is absent. A module's own blocks serve every caller, also one
        // that wants fewer instances.
        let missed = trail.moved_by.filter(|statement| {
            let names_it = (statement.home.0.len()..statement.to.length()).contains(&absence.depth);
            names_it
                && (absence.lack != Lack::Key
                    || (!statement.is_whole && statement.home.0.is_empty()))
        });

        let (cause, statement) = match absence.lack {
            _ if trail.blocked.is_some() => (Cause::MoveBlocked, trail.blocked),
            _ if missed.is_some() => (Cause::MoveMisses, missed),
            Lack::Block if absence.depth < self.module.0.len() => (Cause::CallGone, None),
            Lack::Block => (Cause::BlockGone, None),
            Lack::KindOfKey => (Cause::KindOfKey, None),
            Lack::Key => (Cause::KeyGone, None),
        };

        let moved_block = statement.and_then(|statement| statement.block.as_ref());
        Loss {
            place: moved_block
                .map(|block| block.header.clone())
                .or_else(|| absence.block.clone()),
            basis: absence.basis.clone(),
            depth: absence.depth,
            ..Loss::new(cause)
        }
    }
}
