//! One end of a move, as an address from the root module in which some keys are left open.

use crate::value::addr::{
    CallInstance, Endpoint, InstanceKey, ModuleInstance, ModulePath, ResourceAddr,
};

/// A key of None stands for any: that of a call on the way to the block, or all those of what moves whole.
#[derive(Clone)]
pub struct Pattern {
    pub calls: Vec<(Box<str>, Option<InstanceKey>)>,
    pub resource: Option<(ResourceAddr, Option<InstanceKey>)>,
}

impl Pattern {
    /// `home` is the module in which the block stands.
    pub fn new(home: &ModulePath, endpoint: &Endpoint, is_whole: bool) -> Self {
        let way_home = home.0.iter().map(|name| (name.as_str().into(), None));
        let written = endpoint
            .module()
            .0
            .iter()
            .map(|call| (call.name.clone(), Some(call.key.clone())));
        let mut calls: Vec<_> = way_home.chain(written).collect();

        let last_key = (!is_whole).then(|| endpoint.key().clone());
        let resource = match (endpoint.resource(), calls.last_mut()) {
            (None, Some((_, key))) => {
                *key = last_key;
                None
            }
            (resource, _) => resource.map(|resource| (resource.clone(), last_key)),
        };
        Self { calls, resource }
    }

    pub fn path(&self) -> ModulePath {
        ModulePath(
            self.calls
                .iter()
                .map(|(name, _)| name.to_string())
                .collect(),
        )
    }

    /// How many calls and resources it names.
    pub fn length(&self) -> usize {
        self.calls.len() + usize::from(self.resource.is_some())
    }

    /// The name and the key of its first call, or else of its resource.
    pub fn start(&self) -> (&str, Option<&InstanceKey>) {
        match (self.calls.first(), &self.resource) {
            (Some((name, key)), _) => (name, key.as_ref()),
            (None, Some((resource, key))) => (&resource.name, key.as_ref()),
            (None, None) => ("", None),
        }
    }

    /// Whether `module` is one that its calls lead to, or lies inside one.
    pub fn leads_to(&self, module: &ModuleInstance) -> bool {
        let fits = |((name, key), call): (&(Box<str>, Option<InstanceKey>), &CallInstance)| {
            *name == call.name && key.as_ref().is_none_or(|key| *key == call.key)
        };
        self.calls.len() <= module.0.len() && self.calls.iter().zip(&module.0).all(fits)
    }

    pub fn selects_module(&self, module: &ModuleInstance) -> bool {
        self.calls.len() == module.0.len() && self.leads_to(module)
    }

    /// Whether it names the resource or any of its instances.
    pub fn selects_resource(&self, module: &ModuleInstance, resource: &ResourceAddr) -> bool {
        self.resource
            .as_ref()
            .is_some_and(|(own, _)| own == resource)
            && self.selects_module(module)
    }

    /// Whether it takes in an instance, by itself or with all else in its resource or module.
    pub fn covers(
        &self,
        module: &ModuleInstance,
        resource: &ResourceAddr,
        key: &InstanceKey,
    ) -> bool {
        match &self.resource {
            Some((_, own)) => {
                self.selects_resource(module, resource) && own.as_ref().is_none_or(|own| own == key)
            }
            None => self.leads_to(module),
        }
    }

    /// Whether what moves to `other` may move on from here.
    pub fn chains_from(&self, other: &Self) -> bool {
        self.resource == other.resource
            && self.calls.len() == other.calls.len()
            && self.shares_calls_with(other)
    }

    /// Whether it names a part of what `other` names.
    pub fn is_nested_in(&self, other: &Self) -> bool {
        let is_inside = match (&self.resource, &other.resource) {
            (_, None) => self.length() > other.length() && self.calls.len() >= other.calls.len(),
            (Some((own, Some(_))), Some((others, None))) => {
                own == others && self.calls.len() == other.calls.len()
            }
            _ => false,
        };
        is_inside && self.shares_calls_with(other)
    }

    fn shares_calls_with(&self, other: &Self) -> bool {
        let mut pairs = self.calls.iter().zip(&other.calls);
        pairs.all(|((name, key), (other_name, other_key))| {
            (key.is_none() || other_key.is_none() || key == other_key) && name == other_name
        })
    }
}
