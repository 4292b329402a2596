//! Tells whether the configuration declares an instance of a module or a resource.

use std::rc::Rc;

use super::basis::Basis;
use super::evaluator::{Evaluator, Frame};
use crate::config::blocks::MergedBlock;
use crate::value::addr::{CallInstance, InstanceKey, ModuleInstance, ModulePath, ResourceAddr};
use crate::value::source::Span;

#[derive(Clone)]
pub enum Presence {
    Declared(Basis),
    Absent(Rc<Absence>),
    /// A `count` or `for_each` on the way is not known.
    Possible,
    /// A module on the way was not read whole.
    NotSeen,
}

pub struct Absence {
    pub lack: Lack,
    /// How many calls lead to the module that lacks it.
    pub depth: usize,
    /// The block that has no such key.
    pub block: Option<Span>,
    pub basis: Basis,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    Block,
    KindOfKey,
    Key,
}

impl<'a> Evaluator<'a> {
    /// The frame is None unless the module is there, or may be.
    pub fn find_module(&self, module: &ModuleInstance) -> (Presence, Option<Rc<Frame<'a>>>) {
        if !self.root.tree.is_whole(0) {
            return (Presence::NotSeen, None);
        }

        let (mut presence, mut frame) = (Presence::Declared(Basis::default()), self.top());
        for CallInstance { name, key } in &module.0 {
            presence = self.find_instance(&presence, &frame, frame.call(name), key);
            if matches!(presence, Presence::Absent(_)) {
                return (presence, None);
            }
            match self.child(&frame, name, key.clone()) {
                Some(child) => frame = child,
                None => return (Presence::NotSeen, None),
            }
        }
        (presence, Some(frame))
    }

    pub fn find_resource(
        &self,
        module: &ModuleInstance,
        resource: &ResourceAddr,
        key: &InstanceKey,
    ) -> Presence {
        match self.find_module(module) {
            (presence, Some(frame)) => self.find_instance(
                &presence,
                &frame,
                frame.module.blocks().at(&resource.to_string()),
                key,
            ),
            (presence, None) => presence,
        }
    }

    /// Looks for a key of a block in `frame`, which is itself as present as `around` says. What a module
    /// lacks is absent whether or not the module is there.
    pub fn find_instance(
        &self,
        around: &Presence,
        frame: &Rc<Frame<'a>>,
        block: Option<MergedBlock<'a>>,
        key: &InstanceKey,
    ) -> Presence {
        let absent = |lack, basis| {
            Presence::Absent(Rc::new(Absence {
                lack,
                depth: frame.address.0.len(),
                block: block.map(|block| block.first().span()),
                basis,
            }))
        };
        let Some(block) = block else {
            return absent(Lack::Block, Basis::default());
        };

        let expansion = self.expansion(frame, block);
        match (expansion.value.has(key), around) {
            _ if !expansion.value.suits(key) => absent(Lack::KindOfKey, Basis::default()),
            (Some(false), _) => absent(Lack::Key, expansion.basis.clone()),
            (Some(true), Presence::Declared(outer)) => {
                let mut basis = outer.clone();
                basis.add(&expansion.basis);
                Presence::Declared(basis)
            }
            _ => Presence::Possible,
        }
    }

    /// The first `most` instances of a module. A call whose keys are not known gives one that may be there.
    pub fn instances_of(&self, path: &ModulePath, most: usize) -> Vec<ModuleInstance> {
        let mut frames = vec![self.top()];

        for name in &path.0 {
            let children = frames
                .iter()
                .filter_map(|frame| Some((frame, frame.call(name)?)))
                .flat_map(|(frame, call)| {
                    let expansion = self.expansion(frame, call);
                    let keys = match expansion.value.keys() {
                        Some(keys) => keys.take(most).collect(),
                        None => vec![expansion.value.sample_key()],
                    };
                    keys.into_iter()
                        .filter_map(move |key| self.child(frame, name, key))
                });
            frames = children.take(most).collect();
        }
        frames.iter().map(|frame| frame.address.clone()).collect()
    }
}
