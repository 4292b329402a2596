//! Tells what kind of file some bytes are and, if they are a state, builds its model.
//!
//! A sound format 4 state goes through the JSON parser once and is not copied.

use std::borrow::Cow;
use std::marker::PhantomData;

use semver::Version;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::checks::CheckedKinds;
use super::cursor::position_of;
use super::damage::Damage;
use super::document::{Content, OtherContent, StateDocument};
use super::entries::EntriesSeed;
use super::resources::{HeaderRanges, Resource, State};
use super::top_level::{StateHeader, TopLevel};
use super::{json, old_format};
use crate::value::constraint::parse_version;
use crate::value::hash::Fingerprint;
use crate::value::parallel::side_by_side;
use crate::value::source::Encoding;

/// The size from which a state is hashed while it is parsed.
const WORTH_A_THREAD: usize = 4 << 20;
const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

pub fn parse(bytes: &[u8]) -> StateDocument {
    let decoded = decode(bytes);
    let (fingerprint, content) = if bytes.len() > WORTH_A_THREAD {
        side_by_side(|| Fingerprint::of(bytes), || content_of(&decoded.bytes))
    } else if bytes.is_empty() {
        (Fingerprint::of(bytes), Content::Empty)
    } else {
        (Fingerprint::of(bytes), content_of(&decoded.bytes))
    };

    StateDocument {
        content,
        encoding: Encoding::of(bytes),
        lossy: decoded.lossy,
        fingerprint,
    }
}

fn content_of(bytes: &[u8]) -> Content {
    read_content(bytes).unwrap_or_else(Content::Damaged)
}

/// A state as UTF-8 with no byte order mark.
pub(super) struct DecodedState<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// Whether invalid bytes had to be replaced.
    lossy: bool,
}

/// Decodes a state by its byte order mark. Bytes with no mark are left as they are, because
/// Terraform accepts invalid UTF-8 inside values.
pub(super) fn decode(bytes: &[u8]) -> DecodedState<'_> {
    if Encoding::of(bytes) == Encoding::Utf8 {
        return DecodedState {
            bytes: bytes.into(),
            lossy: false,
        };
    }

    let (text, _, lossy) = encoding_rs::UTF_8.decode(bytes);
    let bytes = match text {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    };
    DecodedState { bytes, lossy }
}

fn read_content(bytes: &[u8]) -> Result<Content, Damage> {
    if bytes.starts_with(ZIP_SIGNATURE) {
        return Ok(Content::Other(OtherContent::PlanFile));
    }

    match TopLevel::read(bytes, EntriesSeed { buffer: bytes }) {
        Ok(top_level) => {
            let resources = top_level.resources.unwrap_or(Ok(Vec::new()));
            classify(bytes, &top_level.header, resources)
        }
        // Another format or another kind of file may give `resources` any shape, so the mismatch
        // counts only if the other fields say that this is format 4.
        Err(mismatch) if mismatch.is_data() => {
            let top_level = TopLevel::read(bytes, PhantomData::<Option<IgnoredAny>>)
                .map_err(|error| Damage::diagnose(bytes, &error))?;
            let resources = Err(Damage::diagnose(bytes, &mismatch));
            classify(bytes, &top_level.header, resources)
        }
        Err(error) => Err(Damage::diagnose(bytes, &error)),
    }
}

/// Decides what a JSON object is. `format_4_resources` is used only if it is a format 4 state.
fn classify(
    bytes: &[u8],
    header: &StateHeader,
    format_4_resources: Result<Vec<Resource>, Damage>,
) -> Result<Content, Damage> {
    if json::string(header.encryption_version).is_some_and(|version| !version.is_empty()) {
        return Ok(Content::Encrypted);
    }
    let Some(version) = header.version else {
        return classify_without_version(header);
    };

    // Many JSON files have a `version`, so that field alone does not make one a state.
    let resembles_state = header.serial.is_some() || header.terraform_version.is_some();
    let format = read_format(version).map_err(|cause| Damage {
        resembles_state,
        ..damage_at(bytes, version, &cause)
    })?;
    let writer = read_writer(bytes, header)?;
    let serial = read_serial(bytes, header)?;
    let (resources, obstacles) = if format == 4 {
        (format_4_resources?, Vec::new())
    } else {
        let old = old_format::read(bytes, format).map_err(|damage| Damage {
            resembles_state,
            ..damage
        })?;
        (old.resources, old.obstacles)
    };

    // Up to 0.8 a real state could hold `backend` as well, but a cached backend never has
    // resources.
    if format < 4 && resources.is_empty() {
        if header.has_backend || header.has_state_store {
            return Ok(Content::Other(OtherContent::CachedBackend));
        }
        if !resembles_state {
            let cause = "it has neither `serial` nor `terraform_version`";
            return Err(Damage {
                resembles_state,
                ..damage_at(bytes, version, cause)
            });
        }
    }

    Ok(Content::State(State {
        format,
        writer,
        serial,
        lineage: json::string(header.lineage).unwrap_or_default().into(),
        resources,
        checked_kinds: CheckedKinds::read(header.check_results),
        obstacles,
        structural_outputs: Vec::new(),
        header_ranges: HeaderRanges {
            version: json::range(bytes, version),
            terraform_version: header.terraform_version.map(|raw| json::range(bytes, raw)),
            serial: header.serial.map(|raw| json::range(bytes, raw)),
        },
    }))
}

fn classify_without_version(header: &StateHeader) -> Result<Content, Damage> {
    if !header.has_format_version {
        return Err(Damage {
            cause: "it has no `version` field".into(),
            position: None,
            resembles_state: header.serial.is_some(),
        });
    }

    if header.has_planned_values {
        Ok(Content::Other(OtherContent::PlanJson))
    } else {
        Ok(Content::Other(OtherContent::ShowJson))
    }
}

fn read_format(version: &RawValue) -> Result<u64, String> {
    match version.get().parse::<u64>() {
        Ok(format @ 1..=4) => Ok(format),
        Ok(format) => Err(format!(
            "it has format version {format}, and only 1 to 4 exist"
        )),
        Err(_) => Err("its `version` is not a whole number".into()),
    }
}

/// Reads `terraform_version`, which may be absent, `null` or empty.
fn read_writer(bytes: &[u8], header: &StateHeader) -> Result<Option<Version>, Damage> {
    let Some(raw) = header.terraform_version else {
        return Ok(None);
    };
    let text = json::string(Some(raw));
    if text.as_deref() == Some("") {
        return Ok(None);
    }

    match text.as_deref().and_then(parse_version) {
        Some(version) => Ok(Some(version)),
        None => {
            let cause = "its `terraform_version` is not a version number";
            Err(damage_at(bytes, raw, cause))
        }
    }
}

/// Reads `serial`, which is 0 if it is absent or `null`.
fn read_serial(bytes: &[u8], header: &StateHeader) -> Result<u64, Damage> {
    let Some(raw) = header.serial else {
        return Ok(0);
    };

    match serde_json::from_str::<Option<u64>>(raw.get()) {
        Ok(serial) => Ok(serial.unwrap_or(0)),
        Err(_) => Err(damage_at(bytes, raw, "its `serial` is not a whole number")),
    }
}

fn damage_at(bytes: &[u8], value: &RawValue, cause: &str) -> Damage {
    let offset = json::range(bytes, value).start;
    Damage::at(position_of(bytes, offset), cause)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::value::source::Position;

    const SAMPLE: &str = include_str!("../../testdata/state-samples/v4-0.12.31.tfstate");

    fn cause(text: &str) -> String {
        match parse(text.as_bytes()).content {
            Content::Damaged(damage) => damage.cause,
            _ => panic!("not damaged: {text}"),
        }
    }

    #[test]
    fn field_names_match_in_any_case() {
        let text = SAMPLE
            .replace("\"resources\"", "\"Resources\"")
            .replace("\"provider\"", "\"PROVIDER\"");

        let document = parse(text.as_bytes());

        let fields = document.state().unwrap().fields();
        let parsed = fields.filter_map(|(_, field)| field.reference());
        assert_eq!(parsed.count(), 8);
    }

    #[test]
    fn a_provider_field_knows_its_bytes_and_its_position() {
        let text = r#"{"version":4,"resources":[
{"mode":"data","type":"a","name":"é","provider":"provider.a"},
{"mode":"data","type":"a","name":"b"}]}"#;

        let document = parse(text.as_bytes());

        let resources = &document.state().unwrap().resources;
        let present = &resources[0].providers[0];
        assert_eq!(&text[present.range.clone().unwrap()], r#""provider.a""#);
        assert_eq!(
            present.position,
            Position {
                line: 2,
                column: 49
            }
        );

        let absent = &resources[1].providers[0];
        assert_eq!(absent.range, None);
        assert_eq!(
            absent.position,
            Position {
                line: 3,
                column: 23
            }
        );
    }

    #[test]
    fn damage_is_named_without_quoting_the_file() {
        assert_eq!(
            cause(&SAMPLE[..900]),
            "it is truncated: the JSON ends early"
        );
        assert_eq!(cause(&format!("{SAMPLE}x")), "other text follows the JSON");
        assert_eq!(
            cause(r#"{"version":4,"resources":"hunter2"}"#),
            "a field has the wrong JSON type"
        );
        assert_eq!(
            cause(r#"{"version":5,"resources":{}}"#),
            "it has format version 5, and only 1 to 4 exist"
        );
        assert_eq!(
            cause(&SAMPLE.replace("\"index_key\": 1", "\"index_key\": 0")),
            "it holds an instance of null_resource.counted twice"
        );
        assert_eq!(
            cause("<?xml version=\"1.0\"?>\n<Error><Code>AccessDenied</Code></Error>"),
            "it is an S3 error page (AccessDenied), so the download failed"
        );
    }

    #[test]
    fn attributes_may_hold_anything() {
        let deep = format!("{}{}", "[".repeat(50_000), "]".repeat(50_000));
        let attributes = format!("\"a\": {deep}, \"b\": 1e999, \"c\": \"\\ud800 é\"");
        let text = SAMPLE.replace("\"triggers\": null", &attributes);

        // Without its first byte, `é` is not valid UTF-8.
        let bytes: Vec<u8> = text.bytes().filter(|byte| *byte != 0xc3).collect();

        assert_eq!(parse(&bytes).state().unwrap().resources.len(), 8);
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn a_cut_off_state_is_never_taken_for_a_whole_one(length in 1..SAMPLE.len() - 1) {
            let document = parse(&SAMPLE.as_bytes()[..length]);
            prop_assert!(matches!(document.content, Content::Damaged(_)));
        }
    }
}
