//! Tells what kind of file some bytes are and, if they are a state, builds its model.
//!
//! A sound format 4 state goes through the JSON parser once and is not copied.

use std::borrow::Cow;
use std::marker::PhantomData;

use memchr::memmem;
use semver::Version;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::cursor::position_of;
use super::damage::{Damage, Seal};
use super::document::{Content, OtherContent};
use super::entries::{EntriesSeed, ResourceList};
use super::flaw::{Effect, Flaw, FlawKind, FlawSubject, Flaws};
use super::resources::CheckedKinds;
use super::resources::{HeaderRanges, State};
use super::top_level::{StateHeader, TopLevel};
use super::{framing, outputs};
use super::{json, old_format};
use crate::value::constraint::parse_version;
use crate::value::edit::Edit;
use crate::value::source::Encoding;

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";

pub struct Examined {
    pub content: Content,
    pub flaws: Vec<Flaw>,
    pub cures: Vec<Edit>,
}

/// `bytes` have no byte order mark.
pub fn examine(bytes: &[u8]) -> Examined {
    let mut flaws = Flaws::default();
    let content = match read_content(bytes, &mut flaws) {
        Ok(content) => content,
        Err(damage) => {
            flaws = Flaws::default();
            if let Some(cure) = framing::removal(bytes) {
                flaws.add_cured(FlawKind::Framing, 0, FlawSubject::File, cure);
            } else if damage.resembles_state
                && let Some(readable) = with_valid_utf8(bytes)
            {
                return examine(&readable);
            }
            Content::Damaged(damage)
        }
    };

    let (flaws, cures) = flaws.placed(bytes);
    let refused = flaws
        .iter()
        .find(|flaw| flaw.kind.effect() == Effect::Refused);
    Examined {
        content: refused.map_or(content, |flaw| {
            Content::Damaged(Damage::at(flaw.position, flaw.kind.cause()))
        }),
        flaws,
        cures,
    }
}

/// Terraform takes any bytes inside a string. The copy has the same offsets. None if the bytes are valid already.
fn with_valid_utf8(bytes: &[u8]) -> Option<Vec<u8>> {
    str::from_utf8(bytes).err()?;
    let chunks = bytes.utf8_chunks();
    let parts = chunks.flat_map(|chunk| {
        chunk
            .valid()
            .bytes()
            .chain(chunk.invalid().iter().map(|_| b'?'))
    });
    Some(parts.collect())
}

/// A state as UTF-8 with no byte order mark.
pub(super) struct DecodedState<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// Whether invalid bytes had to be replaced.
    pub lossy: bool,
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

fn read_content(bytes: &[u8], flaws: &mut Flaws) -> Result<Content, Damage> {
    if bytes.starts_with(ZIP_SIGNATURE) {
        return Ok(Content::Other(OtherContent::PlanFile));
    }

    match TopLevel::read(bytes, EntriesSeed { buffer: bytes }) {
        Ok(top_level) => classify(bytes, &top_level.header, Ok(top_level.resources), flaws),
        // Another format or another kind of file may give `resources` any shape, so the mismatch
        // counts only if the other fields say that this is format 4.
        Err(mismatch) if mismatch.is_data() => {
            let top_level = TopLevel::read(bytes, PhantomData::<Option<IgnoredAny>>)
                .map_err(|error| Damage::diagnose(bytes, &error))?;
            let resources = Err(Damage::diagnose(bytes, &mismatch));
            classify(bytes, &top_level.header, resources, flaws)
        }
        Err(error) => Err(Damage::diagnose(bytes, &error)),
    }
}

/// Decides what a JSON object is. `format_4_resources` is used only if it is a format 4 state.
fn classify(
    bytes: &[u8],
    header: &StateHeader,
    format_4_resources: Result<Option<ResourceList>, Damage>,
    flaws: &mut Flaws,
) -> Result<Content, Damage> {
    if header.has_sops {
        return Err(Damage::sealed(Seal::Sops));
    }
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
    let (resources, outputs, obstacles) = if format == 4 {
        let resources;
        (resources, *flaws) = format_4_resources?
            .map(ResourceList::finish)
            .unwrap_or_default();
        check_header(bytes, header, flaws);
        (
            resources,
            Some(outputs::read(bytes, header.outputs, flaws)),
            Vec::new(),
        )
    } else {
        let old = old_format::read(bytes, format).map_err(|damage| Damage {
            resembles_state,
            ..damage
        })?;
        (old.resources, None, old.obstacles)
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
        outputs,
        checked_kinds: CheckedKinds::read(bytes, header.check_results, flaws),
        obstacles,
        structural_outputs: Vec::new(),
        header_ranges: HeaderRanges {
            version: json::range(bytes, version),
            terraform_version: header.terraform_version.map(|raw| json::range(bytes, raw)),
            serial: header.serial.map(|raw| json::range(bytes, raw)),
        },
    }))
}

fn check_header(bytes: &[u8], header: &StateHeader, flaws: &mut Flaws) {
    let last = |name: &[u8]| memmem::rfind(bytes, name);
    match header.resources_fields {
        0 => last(b"\"instances\"")
            .into_iter()
            .for_each(|at| flaws.add(FlawKind::ResourcesMisspelt, at, FlawSubject::File)),
        1 => {}
        _ => flaws.add(
            FlawKind::ResourcesTwice,
            last(b"\"resources\"").unwrap_or(0),
            FlawSubject::File,
        ),
    }

    let offset = header
        .lineage
        .map_or(0, |raw| json::range(bytes, raw).start);
    match json::text(header.lineage).as_deref() {
        None => flaws.add(FlawKind::FieldType, offset, FlawSubject::File),
        Some("") => flaws.add(FlawKind::NoLineage, offset, FlawSubject::File),
        Some(_) => {}
    }
}

fn classify_without_version(header: &StateHeader) -> Result<Content, Damage> {
    if !header.has_format_version {
        return Err(Damage {
            cause: "it has no `version` field".into(),
            position: None,
            seal: None,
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
