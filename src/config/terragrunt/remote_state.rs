//! Turns Terragrunt's `remote_state` into the backend that Terraform is given.

use std::collections::BTreeMap;

use crate::config::backend::{Argument, BackendConfig};
use crate::syntax::eval::Value;
use crate::value::source::Spanned;

pub fn backend(remote_state: &Spanned<Value>) -> BackendConfig {
    let kind = remote_state.value.get("backend").text();
    let kind = kind.unwrap_or_else(|_| "unknown".to_owned());

    let mut values = match remote_state.value.get("config") {
        Value::Object(values) => values,
        absent if absent.is_missing() || absent == Value::Null => BTreeMap::new(),
        // This is where a report finds the reason why the state's place is not known.
        unknown if kind == "local" => BTreeMap::from([("path".to_owned(), unknown)]),
        unknown => BTreeMap::from([("bucket".to_owned(), unknown)]),
    };

    // Terragrunt still takes the argument's old name, and passes it on under the new one.
    if kind == "s3"
        && let Some(table) = values.remove("lock_table")
    {
        values.insert("dynamodb_table".to_owned(), table);
    }

    BackendConfig {
        kind,
        span: remote_state.span.clone(),
        arguments: values
            .into_iter()
            .map(|(name, value)| (name, Argument::computed(value)))
            .collect(),
        blocks: Vec::new(),
    }
}
