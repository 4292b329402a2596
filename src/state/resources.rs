//! The model of a readable state: its resources and the providers that they name.
//!
//! Every range here is a range of offsets into the decoded bytes from which the state was parsed.
//! Changing the model does not move them, which is how a rewrite finds the bytes to replace.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use semver::Version;

use super::flat::Attributes;
use super::identity::Identifiers;
use super::provider_ref::{Invalid, ProviderRef};
use crate::value::addr::{
    InstanceAddr, InstanceKey, Mode, ModuleInstance, ModulePath, ResourceAddr,
};
use crate::value::edit::Edit;
use crate::value::source::Position;

/// The index of an entry in the file, and that of one of its instances.
pub type ObjectIndex = (usize, usize);

#[derive(Clone, Debug)]
pub struct State {
    /// The format version, 1 to 4.
    pub format: u64,
    /// The `terraform_version` field: the release that last wrote the state.
    pub writer: Option<Version>,
    pub serial: u64,
    /// What tells one state from another, and never changes.
    pub lineage: Box<str>,
    /// The entries of `resources`, in the order of the file. Those of an old format are sorted.
    pub resources: Vec<Resource>,
    /// The names of the root module's outputs, sorted. None for an old format.
    pub outputs: Option<Vec<Box<str>>>,
    pub checked_kinds: CheckedKinds,
    /// What keeps a state of an old format from being converted.
    pub obstacles: Vec<Obstacle>,
    /// The outputs that a conversion is to give a tuple or an object type, and not a list or a map.
    pub(super) structural_outputs: Vec<String>,
    pub(super) header_ranges: HeaderRanges,
}

impl State {
    /// Whether it has one of the formats 1 to 3, which 0.11 and older releases wrote.
    pub fn has_old_format(&self) -> bool {
        self.format < 4
    }

    /// Whether it is as `init` leaves a new one: no apply has ever recorded anything in it.
    pub fn is_blank(&self) -> bool {
        self.serial <= 1
            && self.resources.is_empty()
            && self.outputs.as_ref().is_none_or(Vec::is_empty)
    }

    /// An object counts as there if its id is, whatever its address, or else if it has no id and its address is.
    pub fn objects_not_in(&self, other: Option<&Self>) -> Vec<(&Resource, &Instance)> {
        let stored = || other.into_iter().flat_map(State::objects);
        let ids: HashSet<_> = stored()
            .filter_map(|(_, instance)| instance.identifiers.own)
            .collect();
        let addresses: HashMap<_, _> = stored()
            .map(|(entry, instance)| {
                (
                    (entry.address.to_string(), &instance.key),
                    instance.identifiers.own,
                )
            })
            .collect();

        let is_there = |entry: &Resource, instance: &Instance| {
            let at_address = addresses.get(&(entry.address.to_string(), &instance.key));
            match instance.identifiers.own {
                Some(id) => ids.contains(&id) || at_address == Some(&None),
                None => at_address.is_some(),
            }
        };
        self.objects()
            .filter(|(entry, instance)| !is_there(entry, instance))
            .collect()
    }

    /// Each instance of a managed resource, deposed ones included.
    pub fn objects(&self) -> impl Iterator<Item = (&Resource, &Instance)> {
        let managed = self
            .resources
            .iter()
            .filter(|resource| resource.has_objects());
        managed.flat_map(|resource| {
            resource
                .instances
                .iter()
                .map(move |instance| (resource, instance))
        })
    }

    pub(super) fn set_serial(&self, serial: u64) -> Edit {
        self.set_header_field(
            "serial",
            self.header_ranges.serial.clone(),
            serial.to_string(),
        )
    }

    pub(super) fn set_writer(&self, writer: &Version) -> Edit {
        let old = self.header_ranges.terraform_version.clone();
        self.set_header_field("terraform_version", old, format!("\"{writer}\""))
    }

    /// A field that is absent is added after `version`.
    fn set_header_field(&self, name: &str, old: Option<Range<usize>>, new: String) -> Edit {
        match old {
            Some(range) => Edit::replace(range, new),
            None => Edit::insert(
                self.header_ranges.version.end,
                format!(", \"{name}\": {new}"),
            ),
        }
    }

    /// Every `provider` string, with the resource that it belongs to.
    pub fn fields(&self) -> impl Iterator<Item = (&Resource, &ProviderField)> {
        self.resources.iter().flat_map(|resource| {
            resource
                .providers
                .iter()
                .map(move |field| (resource, field))
        })
    }

    /// Replaces the provider string `from` with `to` in the resource that has this
    /// [`Resource::index`]. Does nothing if that resource has been dropped.
    pub fn replace_provider(&mut self, index: usize, from: &str, to: &Arc<ProviderText>) {
        let Some(resource) = self.resource_mut(index) else {
            return;
        };

        for field in &mut resource.providers {
            if field.value.text == from {
                field.value = Arc::clone(to);
            }
        }
    }

    /// Makes it a state of format 4. The resources in `counted` get the index 0 where they have none.
    pub fn convert(&mut self, counted: &[usize], structural_outputs: &[String]) {
        self.format = 4;
        self.structural_outputs = structural_outputs.to_vec();

        for &index in counted {
            if let Some(resource) = self.resource_mut(index) {
                resource.instances = resource
                    .instances
                    .iter()
                    .map(Instance::with_an_index)
                    .collect();
            }
        }
    }

    /// Gives nested attributes to the resources that have these indexes.
    pub fn unflatten(&mut self, indexes: &[usize]) {
        for &index in indexes {
            if let Some(resource) = self.resource_mut(index) {
                resource.attributes = Attributes::Nested;
            }
        }
    }

    /// Drops the resources that have no instances.
    pub fn drop_empty_entries(&mut self) {
        self.resources
            .retain(|resource| !resource.instances.is_empty());
    }

    /// Drops the data sources that have these indexes, which must be sorted.
    pub fn drop_data(&mut self, indexes: &[usize]) {
        self.resources.retain(|resource| {
            resource.address.resource.mode != Mode::Data
                || indexes.binary_search(&resource.index).is_err()
        });
    }

    pub fn object(&self, (entry, position): ObjectIndex) -> Option<(&Resource, &Instance)> {
        let found = self
            .resources
            .binary_search_by_key(&entry, |resource| resource.index);
        let resource = &self.resources[found.ok()?];
        Some((resource, resource.instances.get(position)?))
    }

    pub fn address_of(&self, object: ObjectIndex) -> Option<InstanceAddr> {
        let (entry, instance) = self.object(object)?;
        Some(InstanceAddr {
            module: ModuleInstance::parse(&entry.address.module)?,
            resource: entry.address.resource.clone(),
            key: instance.key.clone(),
        })
    }

    fn resource_mut(&mut self, index: usize) -> Option<&mut Resource> {
        let found = self
            .resources
            .binary_search_by_key(&index, |resource| resource.index);
        Some(&mut self.resources[found.ok()?])
    }
}

/// The kinds of object in `check_results` that some release cannot read.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckedKinds {
    pub has_check_blocks: bool,
    pub has_variables: bool,
}

/// Something in an old state that a later release would refuse, lose or destroy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The resource at this address has both an instance with no index and one with the index 0.
    WithAndWithoutIndex(String),
    /// The name of this resource or module is no identifier.
    InvalidName(String),
    /// This instance has two entries.
    Repeated(String),
    NotUtf8,
}

/// Where the values of the top-level fields are. An absent field has no range.
#[derive(Clone, Debug)]
pub(super) struct HeaderRanges {
    pub version: Range<usize>,
    pub terraform_version: Option<Range<usize>>,
    pub serial: Option<Range<usize>>,
}

/// One entry of a state's `resources`.
#[derive(Clone, Debug)]
pub struct Resource {
    /// Its index in the file, which stays the same when other entries are dropped.
    pub index: usize,
    pub address: Arc<AbsResourceAddr>,
    /// In the order of the file, deposed ones included.
    pub instances: Box<[Instance]>,
    /// There is one, except where OpenTofu's provider `for_each` puts one on each instance.
    pub providers: Vec<ProviderField>,
    /// The names of the attributes that are marked sensitive, as a whole, in all its instances.
    pub sensitive_attributes: Vec<String>,
    pub attributes: Attributes,
}

impl Resource {
    /// Whether it has an instance with no index, and none with the index 0.
    pub fn lacks_index(&self) -> bool {
        let has = |key| self.instances.iter().any(|instance| instance.key == key);
        has(InstanceKey::None) && !has(InstanceKey::Index(0))
    }

    /// Whether it stands for something that a plan can destroy.
    pub fn has_objects(&self) -> bool {
        self.address.resource.mode == Mode::Managed && !self.instances.is_empty()
    }
}

/// One item of an entry's `instances`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Instance {
    pub key: InstanceKey,
    /// The version of the provider's schema with which its attributes were written.
    pub schema_version: u32,
    /// The same for its identity, if it has one.
    pub identity_version: Option<u32>,
    pub identifiers: Identifiers,
    /// Whether another object has taken its place, and it is yet to be destroyed.
    pub is_deposed: bool,
    pub is_tainted: bool,
    /// Whether OpenTofu has recorded `destroy = false` for it, and so forgets it when its block goes.
    pub is_spared: bool,
}

impl Instance {
    fn with_an_index(&self) -> Self {
        let mut instance = self.clone();
        if instance.key.is_none() {
            instance.key = InstanceKey::Index(0);
        }
        instance
    }
}

/// The address of a resource, together with the module instance that it is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AbsResourceAddr {
    /// The module as it is written, with instance keys. It is empty for the root module.
    pub module: Box<str>,
    pub resource: ResourceAddr,
}

impl AbsResourceAddr {
    /// The module without its instance keys, or `None` if its address does not parse.
    pub fn module_path(&self) -> Option<ModulePath> {
        Some(ModuleInstance::parse(&self.module)?.path())
    }
}

impl fmt::Display for AbsResourceAddr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dot = if self.module.is_empty() { "" } else { "." };
        write!(f, "{}{dot}{}", self.module, self.resource)
    }
}

/// The `provider` field of a resource or of one of its instances.
#[derive(Clone, Debug)]
pub struct ProviderField {
    pub value: Arc<ProviderText>,
    /// Where to report it: at its value, or at the resource's type if the field is absent.
    pub position: Position,
    /// Whether it belongs to one instance rather than to the whole resource.
    pub on_instance: bool,
    /// The JSON value with its quotes, or `None` if the field is absent or the format is an old one.
    pub(super) range: Option<Range<usize>>,
}

impl ProviderField {
    /// What the string means, if it parses.
    pub fn reference(&self) -> Option<&ProviderRef> {
        self.value.parsed.as_ref().ok()
    }

    /// Whether the string parses, and is not a legacy address.
    pub(super) fn has_source_address(&self) -> bool {
        self.reference()
            .is_some_and(|reference| reference.legacy_name().is_none())
    }
}

/// A `provider` string and what it means. Fields with the same string share one, so that a large
/// state parses each string once.
#[derive(Debug)]
pub struct ProviderText {
    pub text: String,
    pub parsed: Result<ProviderRef, Invalid>,
}

impl ProviderText {
    pub fn new(text: String) -> Arc<Self> {
        let parsed = text.parse();
        Arc::new(Self { text, parsed })
    }
}
