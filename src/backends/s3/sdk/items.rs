//! Reads and writes a state's items in its DynamoDB table.
//!
//! A state without a table has no items, and storing its digest does nothing. Reads are strongly
//! consistent, as Terraform's are.

use aws_sdk_dynamodb::types::AttributeValue;

use super::error::RequestError;
use super::object::Object;
use crate::value::hash::StateDigest;

/// The name of the table's partition key.
pub const LOCK_ID: &str = "LockID";

pub fn string(value: impl Into<String>) -> AttributeValue {
    AttributeValue::S(value.into())
}

/// One string attribute of an item. It is None without the item, and empty if the item lacks it.
pub fn read_attribute(
    object: &Object,
    id: String,
    attribute: &str,
) -> Result<Option<String>, RequestError> {
    let Some(table) = &object.location.table else {
        return Ok(None);
    };

    let request = object
        .dynamodb()
        .get_item()
        .table_name(table)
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

/// The digest that Terraform would check. It skips the check unless the item holds 32 hex digits.
pub fn stored_digest(object: &Object) -> Result<Option<StateDigest>, RequestError> {
    let text = read_attribute(object, object.location.digest_id(), "Digest")?;
    Ok(text.and_then(|text| text.parse().ok()))
}

pub fn store_digest(object: &Object, digest: StateDigest) -> Result<(), RequestError> {
    if let Some(table) = &object.location.table {
        let request = object
            .dynamodb()
            .put_item()
            .table_name(table)
            .item(LOCK_ID, string(object.location.digest_id()))
            .item("Digest", string(digest.to_string()));
        object.wait("dynamodb:PutItem", request.send())?;
    }
    Ok(())
}

pub fn delete_digest(object: &Object) -> Result<(), RequestError> {
    if let Some(table) = &object.location.table {
        let request = object
            .dynamodb()
            .delete_item()
            .table_name(table)
            .key(LOCK_ID, string(object.location.digest_id()));
        object.wait("dynamodb:DeleteItem", request.send())?;
    }
    Ok(())
}
