//! Lists what the configuration declares and the state lacks, as far as it could be meant for an orphan.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use super::case::{Case, Orphan};
use crate::config::blocks::MergedBlock;
use crate::model::evaluation::Frame;
use crate::value::addr::{InstanceAddr, InstanceKey, Mode, ModuleInstance};
use crate::value::limits::PAIRED_INSTANCES;

#[derive(Default)]
pub struct Vacancies {
    /// Only those of the orphans' types.
    pub resources: Vec<InstanceAddr>,
    pub modules: Vec<ModuleInstance>,
}

/// None if there are too many to list, since a match could then not be known to be the only one.
pub fn find(case: &Case, orphans: &[Orphan]) -> Option<Vacancies> {
    let addresses = || orphans.iter().map(|orphan| &orphan.address);
    let keys_of_calls = addresses()
        .flat_map(|address| &address.module.0)
        .map(|call| &call.key);

    let mut search = Search {
        case,
        kinds: addresses().map(|address| &*address.resource.kind).collect(),
        stored_keys: addresses()
            .map(|address| &address.key)
            .chain(keys_of_calls)
            .collect(),
        left: PAIRED_INSTANCES,
        found: Vacancies::default(),
    };
    search.visit(&case.evaluator.top())?;
    Some(search.found)
}

struct Search<'s, 'a> {
    case: &'s Case<'s, 'a>,
    kinds: HashSet<&'s str>,
    stored_keys: BTreeSet<&'s InstanceKey>,
    /// How many more instances may be looked at.
    left: usize,
    found: Vacancies,
}

impl<'a> Search<'_, 'a> {
    fn visit(&mut self, frame: &Rc<Frame<'a>>) -> Option<()> {
        let Case {
            evaluator, ledger, ..
        } = self.case;
        let resources = frame.module.resources.keys();
        let wanted: BTreeSet<_> = resources
            .filter(|resource| {
                resource.mode == Mode::Managed && self.kinds.contains(&*resource.kind)
            })
            .collect();

        for resource in wanted {
            let block = frame.module.blocks().at(&resource.to_string());
            let is_new = !ledger.has(&frame.address, resource, None);
            for key in self.keys(frame, block, is_new)? {
                if !ledger.has(&frame.address, resource, Some(&key)) {
                    self.found.resources.push(InstanceAddr {
                        module: frame.address.clone(),
                        resource: resource.clone(),
                        key,
                    });
                }
            }
        }

        for name in frame.module.calls.keys() {
            for key in self.keys(frame, frame.call(name), true)? {
                let Some(child) = evaluator.child(frame, name, key) else {
                    continue;
                };
                if !ledger.has_module(&child.address) {
                    self.found.modules.push(child.address.clone());
                }
                self.visit(&child)?;
            }
        }
        Some(())
    }

    /// A new block whose keys are not known may have those of the orphans.
    fn keys(
        &mut self,
        frame: &Rc<Frame<'a>>,
        block: Option<MergedBlock<'a>>,
        is_new: bool,
    ) -> Option<Vec<InstanceKey>> {
        let Some(block) = block else {
            return Some(Vec::new());
        };
        let expansion = self.case.evaluator.expansion(frame, block);

        let keys: Vec<InstanceKey> = match expansion.value.keys() {
            Some(keys) => keys.take(self.left + 1).collect(),
            None => self
                .stored_keys
                .iter()
                .filter(|key| is_new && expansion.value.suits(key))
                .map(|&key| key.clone())
                .collect(),
        };
        self.left = self.left.checked_sub(keys.len())?;

        // A proposal shows its keys, so a private one counts only if the state has it too.
        let may_be_shown = |key: &InstanceKey| {
            key.as_name().is_none() || !expansion.basis.is_private || self.stored_keys.contains(key)
        };
        Some(keys.into_iter().filter(may_be_shown).collect())
    }
}
