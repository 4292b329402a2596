//! The messages of the plugin protocol, with only the fields that we read.

use std::collections::BTreeMap;

use prost::Message;

pub const ERROR_SEVERITY: i32 = 1;

/// The values of a `nesting`. Any other stands for one object.
pub const LIST: i32 = 2;
pub const SET: i32 = 3;
pub const MAP: i32 = 4;

#[derive(Message)]
pub struct SchemaReply {
    #[prost(message, optional, tag = "1")]
    pub provider: Option<Schema>,
    #[prost(btree_map = "string, message", tag = "2")]
    pub resources: BTreeMap<String, Schema>,
    #[prost(btree_map = "string, message", tag = "3")]
    pub data_sources: BTreeMap<String, Schema>,
    #[prost(message, repeated, tag = "4")]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(btree_map = "string, message", tag = "8")]
    pub ephemeral_resources: BTreeMap<String, Schema>,
}

#[derive(Message)]
pub struct IdentityReply {
    #[prost(btree_map = "string, message", tag = "1")]
    pub resources: BTreeMap<String, Identity>,
}

#[derive(PartialEq, Message)]
pub struct Identity {
    #[prost(uint64, tag = "1")]
    pub version: u64,
}

#[derive(Message)]
pub struct Diagnostic {
    #[prost(int32, tag = "1")]
    pub severity: i32,
}

#[derive(PartialEq, Message)]
pub struct Schema {
    #[prost(uint64, tag = "1")]
    pub version: u64,
    #[prost(message, required, tag = "2")]
    pub block: Block,
}

#[derive(PartialEq, Message)]
pub struct Block {
    /// Each is an [`Attribute`], and also a [`Later5`] or a [`Later6`].
    #[prost(bytes = "bytes", repeated, tag = "2")]
    pub attributes: Vec<bytes::Bytes>,
    #[prost(message, repeated, tag = "3")]
    pub blocks: Vec<NestedBlock>,
    #[prost(bool, tag = "6")]
    pub is_deprecated: bool,
    #[prost(string, tag = "7")]
    pub deprecation: String,
}

#[derive(PartialEq, Message)]
pub struct NestedBlock {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub block: Block,
    #[prost(int32, tag = "3")]
    pub nesting: i32,
    #[prost(uint32, tag = "4")]
    pub fewest: u32,
    #[prost(uint32, tag = "5")]
    pub most: u32,
}

/// The fields that both protocols share.
#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bytes = "bytes", tag = "2")]
    pub type_as_json: bytes::Bytes,
    #[prost(bool, tag = "4")]
    pub is_required: bool,
    #[prost(bool, tag = "5")]
    pub is_optional: bool,
    #[prost(bool, tag = "7")]
    pub is_sensitive: bool,
    #[prost(bool, tag = "9")]
    pub is_deprecated: bool,
}

/// From 10 on, an attribute's fields have other meanings in each protocol.
#[derive(Message)]
pub struct Later5 {
    #[prost(string, tag = "11")]
    pub deprecation: String,
}

#[derive(Message)]
pub struct Later6 {
    #[prost(message, optional, tag = "10")]
    pub nested_type: Option<NestedType>,
    #[prost(string, tag = "12")]
    pub deprecation: String,
}

#[derive(Message)]
pub struct NestedType {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    pub attributes: Vec<bytes::Bytes>,
    #[prost(int32, tag = "3")]
    pub nesting: i32,
}
