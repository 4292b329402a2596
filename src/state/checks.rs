//! Reads a state's `check_results`: which kinds of object have results, and whether their addresses are valid.

use serde::Deserialize;

use super::flaw::{FlawKind, FlawSubject, Flaws};
use super::json::{self, RawField};
use super::resources::CheckedKinds;
use crate::value::addr::InstanceAddr;
use crate::value::addr::steps::{Step, split_module, steps_of_text};
use crate::value::edit::Edit;

#[derive(Default, Deserialize)]
#[serde(default)]
struct CheckResult {
    object_kind: String,
    config_addr: String,
    objects: Option<Vec<CheckedObject>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CheckedObject {
    object_addr: String,
}

impl CheckedKinds {
    /// A field of any other shape has no kinds.
    pub(super) fn read(buffer: &[u8], field: RawField, flaws: &mut Flaws) -> Self {
        let results: Vec<CheckResult> = field
            .and_then(|raw| serde_json::from_str(raw.get()).ok())
            .unwrap_or_default();

        if let Some(raw) = field.filter(|_| !results.iter().all(CheckResult::has_valid_addresses)) {
            let range = json::range(buffer, raw);
            let cure = Edit::replace(range.clone(), "null");
            flaws.add_cured(
                FlawKind::CheckAddress,
                range.start,
                FlawSubject::File,
                [cure],
            );
        }

        Self {
            has_check_blocks: results.iter().any(|result| result.object_kind == "check"),
            has_variables: results.iter().any(|result| result.object_kind == "var"),
        }
    }
}

impl CheckResult {
    fn has_valid_addresses(&self) -> bool {
        let is_valid = |address: &str| {
            match self.object_kind.as_str() {
            "resource" => InstanceAddr::parse(address).is_some() ,
            kind @ ("output" | "check" | "var") => steps_of_text(address).is_some_and(
                |steps| matches!(split_module(&steps).1, [Step::Name(first), Step::Name(_)] if first == kind),
            ),
            _ => true,
        }
        };
        let mut objects = self.objects.iter().flatten();
        is_valid(&self.config_addr) && objects.all(|object| is_valid(&object.object_addr))
    }
}
