//! Makes the document of some bytes: what they are, their flaws, and what mending would make of them.

use std::sync::Arc;

use super::document::{Content, StateDocument};
use super::examine::{Examined, decode, examine};
use super::flaw::FlawKind;
use super::mend::mend;
use crate::value::edit;
use crate::value::hash::{Fingerprint, StateDigest};
use crate::value::parallel::side_by_side;
use crate::value::source::Encoding;

/// The size from which a state is hashed while it is parsed.
const WORTH_A_THREAD: usize = 4 << 20;

pub fn parse(bytes: &[u8]) -> StateDocument {
    let decoded = decode(bytes);
    let (
        fingerprint,
        Examined {
            content,
            flaws,
            cures,
        },
    ) = if bytes.len() > WORTH_A_THREAD {
        side_by_side(|| Fingerprint::of(bytes), || examine(&decoded.bytes))
    } else {
        (Fingerprint::of(bytes), examine(&decoded.bytes))
    };

    let unframed_digest = flaws
        .iter()
        .any(|flaw| flaw.kind == FlawKind::Framing)
        .then(|| {
            let mut unframed = decoded.bytes.to_vec();
            edit::splice(&mut unframed, &cures);
            StateDigest::of(&unframed)
        });
    let may_be_mended = !cures.is_empty() && !decoded.lossy;
    let mended = may_be_mended
        .then(|| mend(decoded.bytes.into_owned()))
        .flatten();

    StateDocument {
        content: if bytes.is_empty() {
            Content::Empty
        } else {
            content
        },
        encoding: Encoding::of(bytes),
        lossy: decoded.lossy,
        fingerprint,
        flaws: flaws.into(),
        mended: mended.map(|bytes| Arc::new(parse(&bytes))),
        unframed_digest,
        times_mended: 0,
    }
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
            "it holds two different objects at one address"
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
