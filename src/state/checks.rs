//! Reads which kinds of object have results in a state's `check_results`.

use serde::Deserialize;

use super::json::RawField;

/// The kinds that some release cannot read.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckedKinds {
    pub has_check_blocks: bool,
    pub has_variables: bool,
}

#[derive(Deserialize)]
struct CheckResult {
    object_kind: String,
}

impl CheckedKinds {
    /// A field of any other shape has no kinds.
    pub(super) fn read(field: RawField) -> Self {
        let results: Vec<CheckResult> = field
            .and_then(|raw| serde_json::from_str(raw.get()).ok())
            .unwrap_or_default();

        Self {
            has_check_blocks: results.iter().any(|result| result.object_kind == "check"),
            has_variables: results.iter().any(|result| result.object_kind == "var"),
        }
    }
}
