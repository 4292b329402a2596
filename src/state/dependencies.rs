//! Checks the `dependencies` of a state's instances, by which a plan orders its destroys.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use serde_json::value::RawValue;

use super::flaw::{FlawKind, FlawSubject, Flaws};
use super::json;
use super::resources::AbsResourceAddr;
use crate::value::addr::{InstanceAddr, InstanceKey, ModulePath, ResourceAddr};
use crate::value::edit::Edit;

/// One instance's list.
pub struct DependencyList<'a> {
    pub entry: Arc<AbsResourceAddr>,
    pub module: Arc<ModulePath>,
    pub raw: &'a RawValue,
}

/// What an item of a list turned out to be.
#[derive(Clone)]
enum Item {
    Resource(NodeIndex),
    /// With the address that it has without its key.
    Instance(String),
    Invalid,
}

/// The resources, whatever the keys of their modules.
#[derive(Default)]
struct Graph<'a> {
    edges: DiGraph<(), ()>,
    nodes: HashMap<(ModulePath, ResourceAddr), NodeIndex>,
    /// By their JSON text, since thousands of lists name the same few.
    items: HashMap<&'a str, Item>,
}

pub fn check(buffer: &[u8], lists: &[DependencyList], flaws: &mut Flaws) {
    let mut graph = Graph::default();
    let mut sound = HashSet::new();

    for list in lists {
        let from = graph.node(&list.module, &list.entry.resource);
        if !sound.contains(&(from, list.raw.get())) && graph.add_list(buffer, from, list, flaws) {
            sound.insert((from, list.raw.get()));
        }
    }

    graph.report_cycles(buffer, lists, flaws);
}

impl<'a> Graph<'a> {
    fn node(&mut self, module: &ModulePath, resource: &ResourceAddr) -> NodeIndex {
        let key = (module.clone(), resource.clone());
        *self
            .nodes
            .entry(key)
            .or_insert_with(|| self.edges.add_node(()))
    }

    fn item(&mut self, raw: &'a RawValue) -> Item {
        if let Some(known) = self.items.get(raw.get()) {
            return known.clone();
        }
        let item = match json::text(Some(raw)).and_then(|text| InstanceAddr::parse(&text)) {
            Some(address) if address.key.is_none() => {
                Item::Resource(self.node(&address.module.path(), &address.resource))
            }
            Some(address) => {
                let key = InstanceKey::None;
                Item::Instance(InstanceAddr { key, ..address }.to_string())
            }
            None => Item::Invalid,
        };
        self.items.insert(raw.get(), item.clone());
        item
    }

    /// Returns whether the list is sound.
    fn add_list(
        &mut self,
        buffer: &[u8],
        from: NodeIndex,
        list: &DependencyList<'a>,
        flaws: &mut Flaws,
    ) -> bool {
        let subject = || FlawSubject::Entry(Arc::clone(&list.entry));
        let Some(raw_items) = json::items(list.raw) else {
            flaws.add(
                FlawKind::FieldType,
                json::range(buffer, list.raw).start,
                subject(),
            );
            return false;
        };

        let (mut cure, mut dropped, mut first_flaw) = (Vec::new(), Vec::new(), None);
        for (position, raw) in raw_items.iter().enumerate() {
            match self.item(raw) {
                Item::Resource(to) => {
                    self.edges.add_edge(from, to, ());
                    continue;
                }
                Item::Instance(resource) => cure.push(Edit::replace(
                    json::range(buffer, raw),
                    json::quoted(&resource),
                )),
                Item::Invalid => dropped.push(position),
            }
            first_flaw.get_or_insert(json::range(buffer, raw).start);
        }

        if let Some(offset) = first_flaw {
            cure.extend(json::remove_items(buffer, &raw_items, &dropped));
            flaws.add_cured(FlawKind::Dependency, offset, subject(), cure);
        }
        first_flaw.is_none()
    }

    fn report_cycles(&mut self, buffer: &[u8], lists: &[DependencyList<'a>], flaws: &mut Flaws) {
        let mut cycle_of = HashMap::new();
        for (number, members) in kosaraju_scc(&self.edges).into_iter().enumerate() {
            if members.len() > 1 || self.edges.contains_edge(members[0], members[0]) {
                cycle_of.extend(members.into_iter().map(|member| (member, number)));
            }
        }

        for list in lists.iter().take_while(|_| !cycle_of.is_empty()) {
            let Some(cycle) = cycle_of.get(&self.node(&list.module, &list.entry.resource)) else {
                continue;
            };
            let raw_items = json::items(list.raw).unwrap_or_default();
            let within: Vec<usize> = (0..raw_items.len())
                .filter(|&at| matches!(self.item(raw_items[at]), Item::Resource(to) if cycle_of.get(&to) == Some(cycle)))
                .collect();

            if let Some(&first) = within.first() {
                flaws.add_cured(
                    FlawKind::Cycle,
                    json::range(buffer, raw_items[first]).start,
                    FlawSubject::Entry(Arc::clone(&list.entry)),
                    json::remove_items(buffer, &raw_items, &within),
                );
            }
        }
    }
}
