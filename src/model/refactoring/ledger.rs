//! Makes the moves on the addresses of a state.

use std::collections::{BTreeMap, HashMap};

use super::order;
use super::pattern::Pattern;
use super::statements::{Move, Statements};
use crate::config::blocks::MergedBlock;
use crate::known::features::{self, Situation};
use crate::state::State;
use crate::state::values::ObjectIndex;
use crate::value::addr::{
    CallInstance, Endpoint, InstanceAddr, InstanceKey, ModuleInstance, ResourceAddr,
};
use crate::value::limits::MOVES;

static NO_KEY: InstanceKey = InstanceKey::None;
static FIRST_INDEX: InstanceKey = InstanceKey::Index(0);

/// An entry with no instances still blocks a move of a whole, so it gets a slot with a key that none can have.
static OF_EMPTY_ENTRY: InstanceKey = InstanceKey::Index(i64::MIN);

/// Where the objects of a state are, those of data sources included.
#[derive(Default)]
pub struct Ledger<'a> {
    /// None of them is empty.
    pub modules: BTreeMap<ModuleInstance, BTreeMap<Slot<'a>, Trail<'a>>>,
}

/// One object in a module. A deposed one shares its resource and key with another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot<'a> {
    pub resource: &'a ResourceAddr,
    pub key: &'a InstanceKey,
    pub object: ObjectIndex,
}

/// How an object came to its place.
#[derive(Clone, Copy, Default)]
pub struct Trail<'a> {
    pub has_moved: bool,
    /// The last of the root's statements that moved it.
    pub moved_by: Option<&'a Move>,
    /// One that could not, because its destination was taken.
    pub blocked: Option<&'a Move>,
}

impl<'a> Ledger<'a> {
    /// It is empty if the moves cannot be made, since then nothing is planned.
    pub fn after_moves(statements: &'a Statements<'a>, state: &'a State) -> Self {
        let mut ledger = Self::of(state);
        let implied = ledger.implied_moves_of_calls(statements);
        if statements.is_cut_short || implied.len() > MOVES {
            return Self::default();
        }
        ledger.make_implied_moves_of_resources(statements);

        let moves: Vec<&Move> = statements.moves.iter().chain(&implied).collect();
        let Ok(order) = order::of(&moves) else {
            return Self::default();
        };
        for index in order {
            match statements.moves.get(index) {
                Some(written) if written.from.resource.is_some() => ledger.move_resources(written),
                written => ledger.move_modules(moves[index], written),
            }
        }
        ledger
    }

    fn of(state: &'a State) -> Self {
        let mut by_text: HashMap<&str, Vec<(Slot, Trail)>> = HashMap::new();
        for entry in &state.resources {
            let keys = entry.instances.iter().map(|instance| &instance.key);
            let keys = keys.chain(entry.instances.is_empty().then_some(&OF_EMPTY_ENTRY));
            let slots = keys.enumerate().map(|(position, key)| Slot {
                resource: &entry.address.resource,
                key,
                object: (entry.index, position),
            });
            by_text
                .entry(&entry.address.module)
                .or_default()
                .extend(slots.map(|slot| (slot, Trail::default())));
        }

        let mut ledger = Self::default();
        for (text, slots) in by_text {
            if let Some(module) = ModuleInstance::parse(text) {
                ledger
                    .modules
                    .entry(module)
                    .or_default()
                    .append(&mut BTreeMap::from_iter(slots));
            }
        }
        ledger
    }

    /// Whether an object has this address, or with no `key`, any of this resource.
    pub fn has(
        &self,
        module: &ModuleInstance,
        resource: &ResourceAddr,
        key: Option<&InstanceKey>,
    ) -> bool {
        self.modules
            .get(module)
            .is_some_and(|slots| slots_of(slots, resource, key).next().is_some())
    }

    /// Whether the module, or one inside it, has any object.
    pub fn has_module(&self, module: &ModuleInstance) -> bool {
        let first = self.modules.range(module..).next();
        first.is_some_and(|(found, _)| found.0.starts_with(&module.0))
    }

    /// The objects that a move would take along.
    pub fn covered_by(&'a self, statement: &'a Move) -> Vec<(&'a ModuleInstance, Slot<'a>)> {
        let mut covered = Vec::new();
        for (module, slots) in self
            .modules_below(&statement.from)
            .iter()
            .filter_map(|module| self.modules.get_key_value(module))
        {
            match &statement.from.resource {
                Some((resource, key)) if statement.from.selects_module(module) => {
                    covered
                        .extend(slots_of(slots, resource, key.as_ref()).map(|slot| (module, slot)));
                }
                Some(_) => {}
                None => covered.extend(slots.keys().map(|slot| (module, *slot))),
            }
        }
        covered
    }

    /// When `count` comes or goes, the one instance follows, unless a block speaks of its resource.
    fn make_implied_moves_of_resources(&mut self, statements: &Statements) {
        let mut named: HashMap<&ResourceAddr, Vec<&Pattern>> = HashMap::new();
        for end in statements
            .moves
            .iter()
            .flat_map(|statement| [&statement.from, &statement.to])
        {
            if let Some((resource, _)) = &end.resource {
                named.entry(resource).or_default().push(end);
            }
        }

        for (address, slots) in &mut self.modules {
            let Some(module) = statements.root.module_at(&address.path()) else {
                continue;
            };
            let implied = slots.keys().filter_map(|slot| {
                let other_key = counterpart(slot.key)?;
                let block = module.blocks().at(&slot.resource.to_string())?;
                let mut ends = named.get(slot.resource).into_iter().flatten();
                let is_implied = implied_key(block) == Some(other_key)
                    && !ends.any(|end| end.selects_module(address))
                    && slots_of(slots, slot.resource, Some(other_key))
                        .next()
                        .is_none();
                is_implied.then_some((*slot, other_key))
            });

            for (slot, key) in implied.collect::<Vec<_>>() {
                slots.remove(&slot);
                slots.insert(Slot { key, ..slot }, Trail::default().after(None));
            }
        }
    }

    fn implied_moves_of_calls(&self, statements: &Statements) -> Vec<Move> {
        let root = statements.root;
        if features::refuses(Situation::CountAddedToCall.into(), &root.release) {
            return Vec::new();
        }

        let implied = |module: &ModuleInstance| {
            let (CallInstance { name, key }, _) = module.0.split_last()?;
            let caller = module.truncated(module.0.len() - 1);
            let block = root
                .module_at(&caller.path())?
                .blocks()
                .at(&format!("module.{name}"))?;
            let other_key = counterpart(key).filter(|&other| implied_key(block) == Some(other))?;

            let mut ends = statements
                .moves
                .iter()
                .flat_map(|statement| [&statement.from, &statement.to]);
            let to = Endpoint::Module(caller.child(name, other_key.clone()));
            (!ends.any(|end| end.selects_module(module)))
                .then(|| Move::in_root(Endpoint::Module(module.clone()), to))
        };
        self.modules.keys().filter_map(implied).collect()
    }

    /// The modules that the calls of a pattern lead to, and those inside them.
    fn modules_below(&self, pattern: &Pattern) -> Vec<ModuleInstance> {
        let mut start = ModuleInstance::default();
        for (name, key) in &pattern.calls {
            start = start.child(name, key.clone().unwrap_or_default());
            if key.is_none() {
                break;
            }
        }

        let may_fit = |module: &&ModuleInstance| {
            let open = pattern.calls.iter().map(|(_, key)| key.is_none());
            let mut steps = start.0.iter().zip(&module.0).zip(open);
            module.0.len() >= start.0.len()
                && steps.all(|((own, other), is_open)| {
                    own.name == other.name && (is_open || own.key == other.key)
                })
        };
        let from_start = self.modules.range(&start..).map(|(module, _)| module);
        let most = if pattern.calls.is_empty() {
            1
        } else {
            usize::MAX
        };
        from_start
            .take_while(may_fit)
            .take(most)
            .filter(|module| pattern.leads_to(module))
            .cloned()
            .collect()
    }

    fn move_modules(&mut self, statement: &Move, written: Option<&'a Move>) {
        for source in self.modules_below(&statement.from) {
            let destination = statement.destination_of(&source);

            let is_taken = self.modules.contains_key(&destination);
            let mut slots = self.modules.remove(&source).unwrap_or_default();
            for trail in slots.values_mut() {
                *trail = if is_taken {
                    trail.blocked_at(written)
                } else {
                    trail.after(written)
                };
            }
            self.modules
                .insert(if is_taken { source } else { destination }, slots);
        }
    }

    fn move_resources(&mut self, statement: &'a Move) {
        let (Some((old, old_key)), Some((new, new_key))) =
            (&statement.from.resource, &statement.to.resource)
        else {
            return;
        };

        for source in self.modules_below(&statement.from) {
            let destination = statement.destination_of(&source);
            let is_taken = self.has(&destination, new, new_key.as_ref());
            let Some(slots) = self
                .modules
                .get_mut(&source)
                .filter(|_| statement.from.selects_module(&source))
            else {
                continue;
            };

            let mut moved = Vec::new();
            for slot in slots_of(slots, old, old_key.as_ref()).collect::<Vec<_>>() {
                let trail = slots.remove(&slot).unwrap_or_default();
                if is_taken {
                    slots.insert(slot, trail.blocked_at(Some(statement)));
                } else {
                    let key = new_key.as_ref().unwrap_or(slot.key);
                    moved.push((
                        Slot {
                            resource: new,
                            key,
                            ..slot
                        },
                        trail.after(Some(statement)),
                    ));
                }
            }

            if slots.is_empty() {
                self.modules.remove(&source);
            }
            if !moved.is_empty() {
                self.modules.entry(destination).or_default().extend(moved);
            }
        }
    }
}

impl Slot<'_> {
    pub fn address(self, module: &ModuleInstance) -> InstanceAddr {
        InstanceAddr {
            module: module.clone(),
            resource: self.resource.clone(),
            key: self.key.clone(),
        }
    }
}

impl<'a> Trail<'a> {
    fn after(self, statement: Option<&'a Move>) -> Self {
        Self {
            has_moved: true,
            moved_by: statement.or(self.moved_by),
            blocked: None,
        }
    }

    fn blocked_at(self, statement: Option<&'a Move>) -> Self {
        Self {
            blocked: statement.or(self.blocked),
            ..self
        }
    }
}

fn slots_of<'s, 'a>(
    slots: &'s BTreeMap<Slot<'a>, Trail<'a>>,
    resource: &'a ResourceAddr,
    key: Option<&'a InstanceKey>,
) -> impl Iterator<Item = Slot<'a>> + 's {
    let start = Slot {
        resource,
        key: key.unwrap_or(&NO_KEY),
        object: (0, 0),
    };
    let from_start = slots.range(start..).map(|(slot, _)| *slot);
    from_start
        .take_while(move |slot| slot.resource == resource && key.is_none_or(|key| slot.key == key))
}

/// The key between which and `key` a move may be implied.
pub fn counterpart(key: &InstanceKey) -> Option<&'static InstanceKey> {
    match key {
        InstanceKey::None => Some(&FIRST_INDEX),
        InstanceKey::Index(0) => Some(&NO_KEY),
        _ => None,
    }
}

/// The key to which a block implies a move.
fn implied_key(block: MergedBlock) -> Option<&'static InstanceKey> {
    if block.argument("count").is_some() {
        return Some(&FIRST_INDEX);
    }
    block.argument("for_each").is_none().then_some(&NO_KEY)
}
