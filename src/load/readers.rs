//! Works out which state each `terraform_remote_state` reads, and looks at that state.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use rayon::prelude::*;

use super::loader::Loader;
use crate::config::backend::{Argument, BackendConfig};
use crate::config::file::RemoteState;
use crate::config::names::DEFAULT_WORKSPACE;
use crate::model::Model;
use crate::model::evaluation::{Evaluator, Frame};
use crate::model::policy::{Need, RemoteKinds};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::whereabouts::{ReadState, Reader};
use crate::syntax::eval::Value;
use crate::value::addr::{InstanceKey, Mode, ResourceAddr};
use crate::value::limits::READERS;

/// One run of a root.
struct Search<'a> {
    loader: &'a Loader<'a>,
    evaluator: &'a Evaluator<'a>,
    /// The nodes of the tree that have a reader, or call one that has.
    nodes: &'a HashSet<usize>,
    /// How many more instances of modules and readers may be looked at.
    allowance: usize,
    found: Vec<Reader>,
}

impl Loader<'_> {
    pub fn add_readers(&self, model: &mut Model) {
        if !self.policy.needs.contains(&Need::Readers) {
            return;
        }

        let has_listing = model.states.iter().any(|file| file.is_listed);
        let of_each_root = || -> Vec<Vec<Reader>> {
            model
                .roots
                .par_iter()
                .map(|root| self.readers_of(model, root, has_listing))
                .collect()
        };
        let mut found = match self.policy.remote {
            RemoteKinds::None => of_each_root(),
            _ => self.shared.remote_pool.run(of_each_root),
        };

        // Without --remote, a state may still have been read from a URL among the inputs.
        let listed: HashMap<_, _> = model
            .states
            .iter()
            .filter(|file| file.is_listed)
            .map(|file| (&file.path, &file.snapshot))
            .collect();
        for reader in found.iter_mut().flatten() {
            if let Some(&snapshot) = listed.get(&reader.path) {
                reader.target = ReadState::Found(snapshot.clone());
            }
        }
        for (root, readers) in model.roots.iter_mut().zip(found) {
            root.whereabouts.readers = readers;
        }
    }

    fn readers_of(&self, model: &Model, root: &Root, has_listing: bool) -> Vec<Reader> {
        let may_be_seen = |reader: &RemoteState| {
            has_listing
                || reader.backend.is_local()
                || self.policy.remote.includes(&reader.backend.kind)
        };
        let tree = &root.tree;
        let with_readers: HashSet<usize> = (0..tree.called)
            .filter(|&node| {
                tree.nodes[node]
                    .module
                    .files
                    .iter()
                    .flat_map(|file| &file.remote_states)
                    .any(may_be_seen)
            })
            .collect();
        if with_readers.is_empty() || !root.in_scope {
            return Vec::new();
        }
        let leads_to_one = |node: &usize| {
            tree.reached_from(*node, |_| true)
                .iter()
                .any(|reached| with_readers.contains(reached))
        };
        let nodes = (0..tree.called).filter(leads_to_one).collect();

        let mut runs: Vec<Option<&StateFile>> = model.planned_states(root).map(Some).collect();
        if runs.is_empty() {
            runs.push(None);
        }

        let of_run = |state| {
            let inputs = self.inputs_of(root, state);
            let evaluator = Evaluator::new(root, &inputs, self);
            let mut search = Search {
                loader: self,
                evaluator: &evaluator,
                nodes: &nodes,
                allowance: READERS,
                found: Vec::new(),
            };
            search.visit(&evaluator.top(), !root.is_also_called && !root.is_library());
            search.found
        };
        runs.into_iter().flat_map(of_run).collect()
    }
}

impl<'a> Search<'a> {
    fn visit(&mut self, frame: &Rc<Frame<'a>>, is_certain: bool) {
        for written in frame
            .module
            .files
            .iter()
            .flat_map(|file| &file.remote_states)
        {
            self.add_instances(frame, written, is_certain);
        }

        let children = &self.evaluator.root.tree.nodes[frame.node].children;
        for (name, _) in children
            .iter()
            .filter(|(_, node)| self.nodes.contains(node))
        {
            let Some(call) = frame.call(name) else {
                continue;
            };
            let expansion = self.evaluator.expansion(frame, call);
            let (keys, are_known) =
                self.spend(expansion.value.keys(), expansion.value.sample_key());
            for child in keys
                .into_iter()
                .filter_map(|key| self.evaluator.child(frame, name, key))
            {
                self.visit(
                    &child,
                    is_certain && are_known && expansion.basis.is_certain(),
                );
            }
        }
    }

    /// The keys to look at, and whether they are known to exist.
    fn spend(
        &mut self,
        keys: Option<Box<dyn Iterator<Item = InstanceKey> + '_>>,
        sample: InstanceKey,
    ) -> (Vec<InstanceKey>, bool) {
        let are_known = keys.is_some();
        let keys: Vec<InstanceKey> = keys
            .unwrap_or_else(|| Box::new([sample].into_iter()))
            .take(self.allowance)
            .collect();
        self.allowance -= keys.len();
        (keys, are_known)
    }

    fn add_instances(&mut self, frame: &Rc<Frame<'a>>, written: &RemoteState, is_certain: bool) {
        let address = ResourceAddr::new(Mode::Data, "terraform_remote_state", &written.name);
        let Some(block) = frame.module.blocks().at(&address.to_string()) else {
            return;
        };
        let expansion = self.evaluator.expansion(frame, block);
        let (keys, are_known) = self.spend(expansion.value.keys(), expansion.value.sample_key());

        for key in keys {
            let values = self
                .evaluator
                .in_instance(frame, (&expansion, &key), |scope| {
                    ["config", "workspace", "defaults"].map(|name| {
                        block
                            .argument(name)
                            .map_or(Value::Null, |argument| scope.value_of(argument))
                    })
                });
            let [config, workspace, defaults] = values.value;
            let Some((config, workspace)) =
                settings(written, config).zip(workspace_named(&workspace))
            else {
                continue;
            };

            let root = self.evaluator.root;
            let Some(state) = self.loader.state_in(root, &config, workspace.as_deref()) else {
                continue;
            };
            self.found.push(Reader {
                node: frame.node,
                address: address.clone(),
                key,
                span: block.first().span(),
                path: state.path(),
                is_private: values.basis.is_private,
                // What waits for another change is read only during the apply.
                is_certain: is_certain
                    && are_known
                    && expansion.basis.is_certain()
                    && values.basis.is_certain()
                    && block.argument("depends_on").is_none(),
                creates_state: workspace.is_some()
                    || ["gcs", "azurerm"].contains(&config.kind.as_str()),
                defaults: match defaults {
                    Value::Null => Some(BTreeSet::new()),
                    other => other
                        .entries()
                        .ok()
                        .map(|entries| entries.keys().cloned().collect()),
                },
                target: self.loader.look_at(root, &config, &state),
            });
        }
    }
}

fn settings(written: &RemoteState, config: Value) -> Option<BackendConfig> {
    let entries = match config {
        Value::Null => BTreeMap::new(),
        Value::Object(entries) => entries,
        _ => return None,
    };
    Some(BackendConfig {
        arguments: entries
            .into_iter()
            .map(|(name, value)| (name, Argument::computed(value)))
            .collect(),
        ..written.backend.clone()
    })
}

/// None if it is not known. The name is left out for the first workspace.
fn workspace_named(value: &Value) -> Option<Option<String>> {
    match value {
        Value::Null => Some(None),
        other => other
            .text()
            .ok()
            .map(|name| Some(name).filter(|name| name != DEFAULT_WORKSPACE)),
    }
}
