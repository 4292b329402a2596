//! Tells what a file is, and reads the top level of a state.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::error::Category;

use super::entries::Entries;
use super::json::{self, Cursor, Raw, Top};
use super::{Content, Damage, Layout, OtherContent, Resource, State, StateDocument, old_format};
use crate::value::constraint::parse_version;
use crate::value::hash::Fingerprint;
use crate::value::source::{Encoding, Position};

pub fn parse(bytes: &[u8]) -> StateDocument {
    let (text, lossy) = decoded(bytes);
    let content = if bytes.is_empty() {
        Content::Empty
    } else {
        content(&text).unwrap_or_else(Content::Damaged)
    };
    StateDocument {
        content,
        encoding: Encoding::of(bytes),
        lossy,
        fingerprint: Fingerprint::of(bytes),
    }
}

/// The bytes as UTF-8 with no mark, and whether any were lost. Unmarked bytes are left as they
/// are, because Terraform accepts invalid UTF-8 inside values.
pub(super) fn decoded(bytes: &[u8]) -> (Cow<'_, [u8]>, bool) {
    if Encoding::of(bytes) == Encoding::Utf8 {
        return (bytes.into(), false);
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (Cow::Borrowed(text), _, lossy) => (text.as_bytes().into(), lossy),
        (Cow::Owned(text), _, lossy) => (text.into_bytes().into(), lossy),
    }
}

pub(super) fn damage(cause: impl Into<String>, position: Option<Position>) -> Damage {
    Damage {
        cause: cause.into(),
        position,
        resembles_state: true,
    }
}

fn content(bytes: &[u8]) -> Result<Content, Damage> {
    if bytes.starts_with(b"PK\x03\x04") {
        return Ok(Content::Other(OtherContent::PlanFile));
    }
    match serde_json::from_slice::<Top<Entries>>(bytes) {
        Ok(top) => classify(bytes, top, |entries| {
            entries.unwrap_or_default().locate(bytes)
        }),
        // Another format or another kind of file may give `resources` any shape.
        Err(mismatch) if mismatch.is_data() => {
            let top = serde_json::from_slice::<Top<IgnoredAny>>(bytes)
                .map_err(|error| unparsable(bytes, &error))?;
            classify(bytes, top, |_| Err(unparsable(bytes, &mismatch)))
        }
        Err(error) => Err(unparsable(bytes, &error)),
    }
}

fn classify<R>(
    bytes: &[u8],
    top: Top<R>,
    resources: impl FnOnce(Option<R>) -> Result<Vec<Resource>, Damage>,
) -> Result<Content, Damage> {
    let range = |raw: Raw| raw.map(|raw| json::range(bytes, raw));
    let at = |raw: Raw| range(raw).map(|range| Cursor::new(bytes).advance(range.start));
    if json::string(top.encryption_version).is_some_and(|version| !version.is_empty()) {
        return Ok(Content::Encrypted);
    }
    let Some(version) = top.version else {
        return match (top.format_version, top.planned_values) {
            (Some(_), Some(_)) => Ok(Content::Other(OtherContent::PlanJson)),
            (Some(_), None) => Ok(Content::Other(OtherContent::ShowJson)),
            _ => Err(Damage {
                resembles_state: top.serial.is_some(),
                ..damage("it has no `version` field", None)
            }),
        };
    };
    let is_state = top.serial.is_some() || top.terraform_version.is_some();
    let refuse = |cause: &str| Damage {
        resembles_state: is_state,
        ..damage(cause, at(top.version))
    };
    let format: u64 = version
        .get()
        .parse()
        .map_err(|_| refuse("its `version` is not a whole number"))?;
    if !(1..=4).contains(&format) {
        return Err(refuse(&format!(
            "it has format version {format}, and only 1 to 4 exist"
        )));
    }
    let writer = match json::string(top.terraform_version) {
        Some(text) if text.is_empty() => None,
        text => Some(text.and_then(|text| parse_version(&text)).ok_or_else(|| {
            damage(
                "its `terraform_version` is not a version number",
                at(top.terraform_version),
            )
        })?),
    };
    let serial = top.serial.map_or(Ok(None), |raw| {
        serde_json::from_str::<Option<u64>>(raw.get())
    });
    let serial = serial
        .map_err(|_| damage("its `serial` is not a whole number", at(top.serial)))?
        .unwrap_or(0);
    let resources = if format == 4 {
        resources(top.resources.flatten())?
    } else {
        old_format::resources(bytes)?
    };
    // Up to 0.8 a real state could hold `backend` as well, but a pointer never holds resources.
    if format < 4
        && resources.is_empty()
        && top
            .backend
            .flatten()
            .or(top.state_store.flatten())
            .is_some()
    {
        return Ok(Content::Other(OtherContent::CachedBackend));
    }
    if format < 4 && resources.is_empty() && !is_state {
        return Err(refuse("it has neither `serial` nor `terraform_version`"));
    }
    let layout = Layout {
        format: json::range(bytes, version),
        writer: range(top.terraform_version),
        serial: range(top.serial),
    };
    Ok(Content::State(State {
        format,
        writer,
        serial,
        resources,
        layout,
    }))
}

/// Says why bytes are not a state. serde's own messages quote values, so they are never used.
pub(super) fn unparsable(bytes: &[u8], error: &serde_json::Error) -> Damage {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(2048)]);
    let start = head.trim_start();
    let resembles_state = ["\"terraform_version\"", "\"lineage\""]
        .iter()
        .any(|field| head.contains(field));
    let cause = if start.starts_with('<') && start.contains("<Error>") {
        let code = start
            .split_once("<Code>")
            .and_then(|(_, rest)| rest.split_once("</Code>"))
            .map(|(code, _)| code);
        let code = code.filter(|code| {
            code.len() < 64 && code.bytes().all(|byte| byte.is_ascii_alphanumeric())
        });
        format!(
            "it is an S3 error page ({}), so the download failed",
            code.unwrap_or("no code")
        )
    } else if memchr::memmem::find(bytes, b"\n<<<<<<< ").is_some() || start.starts_with("<<<<<<< ")
    {
        "it holds Git conflict markers".to_owned()
    } else {
        match error.classify() {
            _ if start.starts_with('<') => "it is an HTML or XML page, not JSON",
            _ if start.starts_with("version https://git-lfs") => {
                "it is a Git LFS pointer; run `git lfs pull`"
            }
            _ if bytes.starts_with(b"\0GITCRYPT") => {
                "it is encrypted with git-crypt; run `git-crypt unlock`"
            }
            _ if bytes.starts_with(b"\x1f\x8b") => "it is compressed with gzip",
            _ if bytes.starts_with(b"tfstate") => "it has the binary format of Terraform 0.1",
            _ if bytes.starts_with(b"{\0") || bytes.starts_with(b"\0{") => {
                "it is UTF-16 with no byte order mark"
            }
            _ if bytes.trim_ascii().is_empty() => "it holds only white space",
            _ if !start.starts_with('{') && resembles_state => "other text stands before the JSON",
            _ if !start.starts_with('{') => "it is not a JSON object",
            Category::Eof => "it is truncated: the JSON ends early",
            Category::Data => "a field has the wrong JSON type",
            _ if error.to_string().starts_with("trailing characters") => {
                "other text follows the JSON"
            }
            _ => "it is not valid JSON",
        }
        .to_owned()
    };
    Damage {
        cause,
        position: Some(Position {
            line: error.line().max(1),
            column: error.column().max(1),
        }),
        resembles_state,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SAMPLE: &str = include_str!("../../testdata/state-samples/v4-0.12.31.tfstate");

    fn cause(text: &str) -> String {
        match parse(text.as_bytes()).content {
            Content::Damaged(damage) => damage.cause,
            _ => panic!("not damaged: {text}"),
        }
    }

    #[test]
    fn field_names_match_in_any_case() {
        let document = parse(
            SAMPLE
                .replace("\"resources\"", "\"Resources\"")
                .replace("\"provider\"", "\"PROVIDER\"")
                .as_bytes(),
        );
        assert_eq!(
            document
                .state()
                .unwrap()
                .fields()
                .filter(|(_, field)| field.reference().is_some())
                .count(),
            8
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
        let mut bytes = SAMPLE
            .replace(
                "\"triggers\": null",
                &format!("\"a\": {deep}, \"b\": 1e999, \"c\": \"\\ud800 é\""),
            )
            .into_bytes();
        bytes
            .iter_mut()
            .filter(|byte| **byte == 0xc3)
            .for_each(|byte| *byte = b'x');
        assert_eq!(parse(&bytes).state().unwrap().resources.len(), 8);
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn a_cut_off_state_is_never_taken_for_a_whole_one(length in 1..SAMPLE.len() - 1) {
            prop_assert!(matches!(parse(&SAMPLE.as_bytes()[..length]).content, Content::Damaged(_)));
        }
    }
}
