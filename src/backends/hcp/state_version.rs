//! The request that adds a version of a state to a workspace.
//!
//! The state goes into the request itself, so that no half-made version can be left pending. The
//! server refuses it unless the serial is higher and the lineage the same, or it is forced.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use crate::backends::rest::NewState;

#[derive(Deserialize)]
struct StateJson<'a> {
    serial: u64,
    lineage: Option<String>,
    #[serde(borrow)]
    outputs: Option<BTreeMap<String, OutputJson<'a>>>,
}

/// The server shows these to other workspaces, and hides the value of one that is sensitive.
#[derive(Deserialize, Serialize)]
struct OutputJson<'a> {
    #[serde(default)]
    sensitive: bool,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    #[serde(borrow, rename = "type")]
    kind: Option<&'a RawValue>,
}

pub fn body(new: &NewState, is_forced: bool) -> Result<Vec<u8>> {
    // serde's own message would quote the state.
    let state: StateJson = serde_json::from_slice(&new.bytes)
        .ok()
        .context("its serial and outputs cannot be read, and the server needs them")?;

    let mut document = json!({
        "data": {
            "type": "state-versions",
            "attributes": {
                "serial": state.serial,
                "lineage": state.lineage,
                "md5": new.digest.to_string(),
                "json-state-outputs": BASE64.encode(serde_json::to_vec(&state.outputs)?),
            },
        },
    });
    if is_forced {
        document["data"]["attributes"]["force"] = true.into();
    }
    document["data"]["attributes"]["state"] = BASE64.encode(&new.bytes).into();
    Ok(serde_json::to_vec(&document)?)
}
