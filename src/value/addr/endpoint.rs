//! The address in the `from` or `to` of a `moved`, `removed` or `import` block.

use std::fmt;

use super::instance::{InstanceAddr, InstanceKey, ModuleInstance};
use super::resource::{Mode, ResourceAddr};
use super::steps::{Step, split_key, split_module};

/// It counts from the module in which its block stands. With no key at its end, it stands for all the
/// instances or for the one that has no key, and only the other end of the move tells which.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Endpoint {
    /// It has at least one call.
    Module(ModuleInstance),
    Resource(InstanceAddr),
}

impl Endpoint {
    pub fn of_steps(steps: &[Step]) -> Option<Self> {
        let (module, mut rest) = split_module(steps);
        if rest.is_empty() {
            return Some(Self::Module(module));
        }

        let mut mode = Mode::Managed;
        if let [Step::Name(keyword), after @ ..] = rest
            && keyword == "data"
        {
            (mode, rest) = (Mode::Data, after);
        } else if let [Step::Name(keyword), Step::Name(_), Step::Name(_), ..] = rest
            && keyword == "resource"
        {
            rest = &rest[1..];
        }

        let [Step::Name(kind), Step::Name(name), rest @ ..] = rest else {
            return None;
        };
        let (key, rest) = split_key(rest);
        let resource = ResourceAddr::new(mode, kind, name);
        rest.is_empty().then_some(Self::Resource(InstanceAddr {
            module,
            resource,
            key,
        }))
    }

    /// The module itself, or the one that has the resource.
    pub fn module(&self) -> &ModuleInstance {
        match self {
            Self::Module(module) => module,
            Self::Resource(address) => &address.module,
        }
    }

    pub fn resource(&self) -> Option<&ResourceAddr> {
        match self {
            Self::Module(_) => None,
            Self::Resource(address) => Some(&address.resource),
        }
    }

    /// The key at its end.
    pub fn key(&self) -> &InstanceKey {
        match self {
            Self::Module(module) => module.0.last().map_or(&InstanceKey::None, |call| &call.key),
            Self::Resource(address) => &address.key,
        }
    }

    pub fn has_keys(&self) -> bool {
        !self.key().is_none() || self.module().0.iter().any(|call| !call.key.is_none())
    }

    pub fn without_key(&self) -> Self {
        self.with_key(InstanceKey::None)
    }

    pub fn with_key(&self, key: InstanceKey) -> Self {
        let mut changed = self.clone();
        let last = match &mut changed {
            Self::Module(module) => module.0.last_mut().map(|call| &mut call.key),
            Self::Resource(address) => Some(&mut address.key),
        };
        if let Some(last) = last {
            *last = key;
        }
        changed
    }

    /// The same from the root module, if its block stands in `home`.
    pub fn inside(&self, home: &ModuleInstance) -> Self {
        let module = home.joined(&self.module().0);
        match self {
            Self::Module(_) => Self::Module(module),
            Self::Resource(address) => Self::Resource(InstanceAddr {
                module,
                ..address.clone()
            }),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Module(module) => module.fmt(f),
            Self::Resource(address) => address.fmt(f),
        }
    }
}
