//! The compact form of a schema: no descriptions, and each distinct type once.
//!
//! A nested block is a field whose type is an object or a collection of them, so one walk serves bodies,
//! references and stored values. These types are the stored format `schemas/v1` of the cache.

use std::collections::BTreeMap;
use std::ops::Index;

use serde::{Deserialize, Serialize};

use crate::value::addr::{Mode, ResourceAddr};
use crate::value::limits::NESTING;

#[derive(Serialize, Deserialize)]
pub struct Shapes {
    /// The major version of the plugin protocol that the provider speaks.
    pub protocol: u8,
    /// Each refers only to those before it.
    pub types: Vec<Type>,
    /// The body of a `provider` block.
    pub configuration: TypeId,
    pub resources: BTreeMap<Box<str>, ResourceType>,
    pub data_sources: BTreeMap<Box<str>, ResourceType>,
    pub ephemeral_resources: BTreeMap<Box<str>, ResourceType>,
}

#[derive(Serialize, Deserialize)]
pub struct ResourceType {
    pub body: TypeId,
    /// The newest version of its stored objects.
    pub version: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identity_version: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecation: Option<Box<str>>,
}

/// An index into [`Shapes::types`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeId(pub u32);

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    Any,
    String,
    Number,
    Bool,
    List(TypeId),
    Set(TypeId),
    Map(TypeId),
    Tuple,
    /// Sorted by name.
    Object(Box<[Field]>),
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: Box<str>,
    #[serde(rename = "type")]
    pub type_id: TypeId,
    #[serde(default, skip_serializing_if = "is_default")]
    pub form: Form,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Role,
    #[serde(default, skip_serializing_if = "is_default", rename = "sensitive")]
    pub is_sensitive: bool,
    /// The provider's advice, which is empty if it gives none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deprecation: Option<Box<str>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    #[default]
    Attribute,
    /// An attribute of a nested type, which only protocol 6 has.
    Nested,
    /// A `most` of 0 is no limit.
    Block { fewest: u32, most: u32 },
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Optional,
    Required,
    /// Only the provider sets it.
    Computed,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Index<TypeId> for Shapes {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.0 as usize]
    }
}

impl Shapes {
    /// Whether every index leads to a type, within the limit on nesting. Nothing else here is safe otherwise.
    pub fn is_sound(&self) -> bool {
        let mut depths: Vec<usize> = Vec::with_capacity(self.types.len());
        for own in &self.types {
            let deepest = own.parts().try_fold(0, |most, part| {
                Some(most.max(*depths.get(part.0 as usize)?))
            });
            match deepest {
                Some(depth) if depth < NESTING => depths.push(depth + 1),
                _ => return false,
            }
        }

        let tables = [
            &self.resources,
            &self.data_sources,
            &self.ephemeral_resources,
        ];
        let bodies = tables
            .into_iter()
            .flat_map(BTreeMap::values)
            .map(|resource| resource.body);
        bodies
            .chain([self.configuration])
            .all(|body| (body.0 as usize) < depths.len())
    }

    /// None for actions, whose schemas are not kept.
    pub fn types_of(&self, mode: Mode) -> Option<&BTreeMap<Box<str>, ResourceType>> {
        match mode {
            Mode::Managed => Some(&self.resources),
            Mode::Data => Some(&self.data_sources),
            Mode::Ephemeral => Some(&self.ephemeral_resources),
            Mode::Action => None,
        }
    }

    pub fn resource_type(&self, mode: Mode, name: &str) -> Option<&ResourceType> {
        self.types_of(mode)?.get(name)
    }

    /// There are none unless it is an object.
    pub fn fields(&self, id: TypeId) -> &[Field] {
        match &self[id] {
            Type::Object(fields) => fields,
            _ => &[],
        }
    }

    pub fn field(&self, id: TypeId, name: &str) -> Option<&Field> {
        let fields = self.fields(id);
        Some(
            &fields[fields
                .binary_search_by(|field| (*field.name).cmp(name))
                .ok()?],
        )
    }

    /// The type of a collection's elements, and any other type itself.
    pub fn element(&self, id: TypeId) -> TypeId {
        self[id].element().unwrap_or(id)
    }

    pub fn is_object(&self, id: TypeId) -> bool {
        matches!(self[id], Type::Object(_))
    }

    /// Whether `is_wanted` holds for a field at any depth, below those that `is_entered` picks.
    pub fn has_field(
        &self,
        id: TypeId,
        is_entered: fn(&Field) -> bool,
        is_wanted: &dyn Fn(&Field) -> bool,
    ) -> bool {
        let mut seen = vec![id];
        let mut next = 0;
        while let Some(&id) = seen.get(next) {
            for field in self.fields(self.element(id)) {
                if is_wanted(field) {
                    return true;
                }
                if is_entered(field) && !seen.contains(&field.type_id) {
                    seen.push(field.type_id);
                }
            }
            next += 1;
        }
        false
    }

    /// Those of a resource's own attributes that are sensitive as a whole.
    pub fn sensitive_attributes(
        &self,
        resource: &ResourceAddr,
    ) -> impl Iterator<Item = &str> + use<'_> {
        let fields = self
            .resource_type(resource.mode, &resource.kind)
            .into_iter()
            .flat_map(|known| self.fields(known.body));
        fields
            .filter(|field| field.is_sensitive)
            .map(|field| &*field.name)
    }

    pub fn has_sensitive_part(&self, field: &Field) -> bool {
        field.is_sensitive || self.has_field(field.type_id, |_| true, &|inner| inner.is_sensitive)
    }
}

impl Type {
    pub fn element(&self) -> Option<TypeId> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(*element),
            _ => None,
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    fn parts(&self) -> impl Iterator<Item = TypeId> {
        let fields = match self {
            Self::Object(fields) => &fields[..],
            _ => &[],
        };
        fields
            .iter()
            .map(|field| field.type_id)
            .chain(self.element())
    }

    /// As in "a list".
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Any => "any value",
            Self::String => "a string",
            Self::Number => "a number",
            Self::Bool => "a bool",
            Self::List(_) | Self::Tuple => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Object(_) => "an object",
        }
    }
}

impl Field {
    pub fn is_block(&self) -> bool {
        matches!(self.form, Form::Block { .. })
    }
}
