//! Reads and writes a state's items in its DynamoDB tables.
//!
//! It has several tables if the roots that share it name different ones, and each then has a lock and
//! a digest of its own. Reads are strongly consistent, as Terraform's are.

use aws_sdk_dynamodb::types::AttributeValue;

use super::error::RequestError;
use super::object::{Object, Table};
use crate::value::hash::StateDigest;

/// The name of the table's partition key.
pub const LOCK_ID: &str = "LockID";

pub fn string(value: impl Into<String>) -> AttributeValue {
    AttributeValue::S(value.into())
}

/// One string attribute of an item. It is None without the item, and empty if the item lacks it.
pub fn read_attribute(
    object: &Object,
    table: &Table,
    id: String,
    attribute: &str,
) -> Result<Option<String>, RequestError> {
    let request = table
        .dynamodb()
        .get_item()
        .table_name(&table.name)
        .key(LOCK_ID, string(id))
        .consistent_read(true);
    let item = object
        .wait("dynamodb:GetItem", request.send())?
        .item
        .unwrap_or_default();
    if item.is_empty() {
        return Ok(None);
    }

    let value = item.get(attribute).and_then(|value| value.as_s().ok());
    Ok(Some(value.cloned().unwrap_or_default()))
}

/// The digest that Terraform would check in each table. It skips the check unless the item holds 32
/// hex digits.
pub fn stored_digests(object: &Object) -> Result<Vec<Option<StateDigest>>, RequestError> {
    let tables = object.tables.iter();
    tables
        .map(|table| {
            let text = read_attribute(object, table, object.location.digest_id(), "Digest")?;
            Ok(text.and_then(|text| text.parse().ok()))
        })
        .collect()
}

/// The one that stands for them all: the first that differs from the object's, if any does.
pub fn stored_digest(
    object: &Object,
    computed: Option<StateDigest>,
) -> Result<Option<StateDigest>, RequestError> {
    let stored = stored_digests(object)?.into_iter().flatten();
    Ok(stored.min_by_key(|digest| Some(*digest) == computed))
}

pub fn store_digest(
    object: &Object,
    table: &Table,
    digest: StateDigest,
) -> Result<(), RequestError> {
    let request = table
        .dynamodb()
        .put_item()
        .table_name(&table.name)
        .item(LOCK_ID, string(object.location.digest_id()))
        .item("Digest", string(digest.to_string()));
    object.wait("dynamodb:PutItem", request.send())?;
    Ok(())
}

pub fn delete_digest(object: &Object, table: &Table) -> Result<(), RequestError> {
    let request = table
        .dynamodb()
        .delete_item()
        .table_name(&table.name)
        .key(LOCK_ID, string(object.location.digest_id()));
    object.wait("dynamodb:DeleteItem", request.send())?;
    Ok(())
}
