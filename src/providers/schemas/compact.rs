//! Turns a provider's replies into the compact form, in which each distinct type stands once.

use std::collections::{BTreeMap, HashMap};

use bytes::Bytes;
use prost::Message;
use serde_json::Value as Json;

use super::messages::{self, Attribute, Block, IdentityReply, Later5, Later6, Schema, SchemaReply};
use super::plugin::Replies;
use crate::model::schema::{Field, Form, ResourceType, Role, Shapes, Type, TypeId};
use crate::value::limits::NESTING;
use crate::value::words::{clip, join};

const LONGEST_ADVICE: usize = 400;

/// None if the replies are no schema, or report an error.
pub fn shapes_of(replies: Replies) -> Option<Shapes> {
    let reply = SchemaReply::decode(replies.schema).ok()?;
    if reply
        .diagnostics
        .iter()
        .any(|diagnostic| diagnostic.severity == messages::ERROR_SEVERITY)
    {
        return None;
    }

    let mut table = TypeTable {
        protocol: replies.protocol,
        types: Vec::new(),
        ids: HashMap::new(),
        by_json: HashMap::new(),
    };
    let mut resources = table.resource_types(reply.resources)?;
    for (name, identity) in IdentityReply::decode(replies.identities).ok()?.resources {
        if let Some(resource) = resources.get_mut(name.as_str()) {
            resource.identity_version = Some(identity.version);
        }
    }

    Some(Shapes {
        protocol: replies.protocol,
        configuration: table.body(&reply.provider?.block)?,
        resources,
        data_sources: table.resource_types(reply.data_sources)?,
        ephemeral_resources: table.resource_types(reply.ephemeral_resources)?,
        types: table.types,
    })
}

struct TypeTable {
    protocol: u8,
    types: Vec<Type>,
    ids: HashMap<Type, TypeId>,
    by_json: HashMap<Bytes, TypeId>,
}

impl TypeTable {
    fn add(&mut self, new: Type) -> TypeId {
        *self.ids.entry(new).or_insert_with_key(|new| {
            self.types.push(new.clone());
            TypeId(self.types.len() as u32 - 1)
        })
    }

    fn object(&mut self, mut fields: Vec<Field>) -> TypeId {
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        self.add(Type::Object(fields.into()))
    }

    fn nested(&mut self, object: TypeId, nesting: i32) -> TypeId {
        match nesting {
            messages::LIST => self.add(Type::List(object)),
            messages::SET => self.add(Type::Set(object)),
            messages::MAP => self.add(Type::Map(object)),
            _ => object,
        }
    }

    fn resource_types(
        &mut self,
        schemas: BTreeMap<String, Schema>,
    ) -> Option<BTreeMap<Box<str>, ResourceType>> {
        let types = schemas
            .into_iter()
            .map(|(name, Schema { version, block })| {
                let resource = ResourceType {
                    body: self.body(&block)?,
                    version,
                    identity_version: None,
                    deprecation: advice(block.is_deprecated, &block.deprecation),
                };
                Some((name.into(), resource))
            });
        types.collect()
    }

    fn body(&mut self, block: &Block) -> Option<TypeId> {
        let mut fields = self.attributes(&block.attributes, 0)?;

        for nested in &block.blocks {
            let object = self.body(&nested.block)?;
            let type_id = self.nested(object, nested.nesting);
            fields.push(Field {
                name: nested.name.as_str().into(),
                type_id,
                form: Form::Block {
                    fewest: nested.fewest,
                    most: if type_id == object { 1 } else { nested.most },
                },
                role: Role::Optional,
                is_sensitive: false,
                deprecation: advice(nested.block.is_deprecated, &nested.block.deprecation),
            });
        }
        Some(self.object(fields))
    }

    fn attributes(&mut self, encoded: &[Bytes], depth: usize) -> Option<Vec<Field>> {
        encoded
            .iter()
            .map(|bytes| self.attribute(bytes, depth))
            .collect()
    }

    fn attribute(&mut self, bytes: &Bytes, depth: usize) -> Option<Field> {
        let attribute = Attribute::decode(bytes.clone())
            .ok()
            .filter(|_| depth < NESTING)?;
        let (nested_type, deprecation) = match self.protocol {
            5 => (None, Later5::decode(bytes.clone()).ok()?.deprecation),
            _ => Later6::decode(bytes.clone())
                .map(|later| (later.nested_type, later.deprecation))
                .ok()?,
        };

        let (type_id, form) = match nested_type {
            Some(nested) => {
                let fields = self.attributes(&nested.attributes, depth + 1)?;
                let object = self.object(fields);
                (self.nested(object, nested.nesting), Form::Nested)
            }
            None => (self.encoded_type(&attribute.type_as_json)?, Form::Attribute),
        };

        Some(Field {
            name: attribute.name.into(),
            type_id,
            form,
            role: match (attribute.is_required, attribute.is_optional) {
                (true, _) => Role::Required,
                (false, true) => Role::Optional,
                (false, false) => Role::Computed,
            },
            is_sensitive: attribute.is_sensitive,
            deprecation: advice(attribute.is_deprecated, &deprecation),
        })
    }

    fn encoded_type(&mut self, json: &Bytes) -> Option<TypeId> {
        if let Some(&known) = self.by_json.get(json) {
            return Some(known);
        }
        let id = self.written_type(&serde_json::from_slice(json).ok()?)?;
        self.by_json.insert(json.clone(), id);
        Some(id)
    }

    /// As in `"string"`, `["list", "string"]` or `["object", {"a": "bool"}, ["a"]]`, whose last part names the
    /// optional attributes.
    fn written_type(&mut self, json: &Json) -> Option<TypeId> {
        let new = match json.as_str().or(json[0].as_str())? {
            "dynamic" => Type::Any,
            "string" => Type::String,
            "number" => Type::Number,
            "bool" => Type::Bool,
            "tuple" => Type::Tuple,
            "list" => Type::List(self.written_type(&json[1])?),
            "set" => Type::Set(self.written_type(&json[1])?),
            "map" => Type::Map(self.written_type(&json[1])?),
            "object" => {
                let mut fields = Vec::new();
                for (name, inner) in json[1].as_object()? {
                    let is_optional = json[2]
                        .as_array()
                        .is_some_and(|names| names.iter().any(|other| other == name));
                    fields.push(Field {
                        name: name.as_str().into(),
                        type_id: self.written_type(inner)?,
                        form: Form::Attribute,
                        role: if is_optional {
                            Role::Optional
                        } else {
                            Role::Required
                        },
                        is_sensitive: false,
                        deprecation: None,
                    });
                }
                return Some(self.object(fields));
            }
            _ => return None,
        };
        Some(self.add(new))
    }
}

fn advice(is_deprecated: bool, text: &str) -> Option<Box<str>> {
    is_deprecated.then(|| clip(&join(text.split_whitespace(), " "), LONGEST_ADVICE).into())
}
