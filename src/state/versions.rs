//! Reads which versions of a provider's schemas the objects of a state were written with.
//!
//! Only `--verify` has schemas to compare them with, so the model does not keep them.

use serde::Deserialize;
use serde::de::IgnoredAny;

/// The newest versions among the instances of one entry of `resources`.
#[derive(Debug, PartialEq, Eq)]
pub struct SchemaVersions {
    pub attributes: u64,
    /// None if no instance has an identity.
    pub identity: Option<u64>,
}

#[derive(Deserialize)]
struct RawState {
    resources: Option<Vec<RawResource>>,
}

#[derive(Deserialize)]
struct RawResource {
    instances: Option<Vec<RawInstance>>,
}

#[derive(Deserialize)]
struct RawInstance {
    schema_version: Option<u64>,
    identity_schema_version: Option<u64>,
    identity: Option<IgnoredAny>,
}

/// The versions of each entry of a format 4 state, in the order of the file.
pub fn schema_versions(bytes: &[u8]) -> Option<Vec<SchemaVersions>> {
    let state: RawState = serde_json::from_slice(bytes).ok()?;
    Some(state.resources?.into_iter().map(newest).collect())
}

fn newest(resource: RawResource) -> SchemaVersions {
    let instances = resource.instances.unwrap_or_default();
    let of_attributes = instances.iter().filter_map(|found| found.schema_version);
    let of_identities = instances
        .iter()
        .filter(|found| found.identity.is_some())
        .map(|found| found.identity_schema_version.unwrap_or(0));

    SchemaVersions {
        attributes: of_attributes.max().unwrap_or(0),
        identity: of_identities.max(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identity_counts_only_if_one_is_stored() {
        let state = br#"{"resources": [
            {"instances": [{"schema_version": 1, "identity_schema_version": 4}, {"schema_version": 3}]},
            {"instances": [{"identity": {"id": "a"}}, {"identity": null, "identity_schema_version": 2}]}
        ]}"#;

        let versions = schema_versions(state).unwrap();

        assert_eq!((versions[0].attributes, versions[0].identity), (3, None));
        assert_eq!((versions[1].attributes, versions[1].identity), (0, Some(0)));
    }
}
