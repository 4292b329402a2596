//! Rewrites a state into its wanted form by changing as few bytes as possible.
//!
//! A format 4 state is edited inside its own buffer and never serialised again, so attributes, field
//! order and white space stay exactly as they were. Only a format 3 state is written anew. The
//! result is always UTF-8 with no byte order mark.

use anyhow::{Context, Result, bail, ensure};

use super::difference::{Difference, ProviderChange};
use super::document::{Content, StateDocument};
use super::examine::decode;
use super::parse::parse;
use super::raw_entry::whole_entries;
use super::resources::{Instance, ProviderField, Resource, State};
use super::{json, old_format, unflatten};
use crate::value::edit::{self, Edit, KeptRange};
use crate::value::hash::Fingerprint;
use crate::value::source::{BYTE_ORDER_MARK, Encoding};

/// `serial` and `terraform_version`.
const EDITED_HEADER_FIELDS: usize = 2;

/// What takes one state to its wanted form.
pub struct Rewrite<'a> {
    before: &'a StateDocument,
    wanted: &'a StateDocument,
    method: Method<'a>,
}

enum Method<'a> {
    Splice(Splice),
    Convert {
        before: &'a State,
        wanted: &'a State,
    },
}

struct Splice {
    edits: Vec<Edit>,
    /// The bytes outside the edits, and their fingerprint before any was made.
    kept: Vec<KeptRange>,
    kept_fingerprint: Fingerprint,
}

impl Splice {
    fn new(bytes: &[u8], edits: Vec<Edit>) -> Self {
        let kept = edit::kept_ranges(bytes.len(), &edits);
        let kept_bytes = kept.iter().map(|range| &bytes[range.before.clone()]);

        Self {
            kept_fingerprint: Fingerprint::of_parts(kept_bytes),
            edits,
            kept,
        }
    }

    fn keeps_other_bytes(&self, edited: &[u8]) -> bool {
        let kept = self.kept.iter().map(|range| &edited[range.after()]);
        Fingerprint::of_parts(kept) == self.kept_fingerprint
    }
}

impl<'a> Method<'a> {
    fn between(bytes: &[u8], before: &'a State, wanted: &'a State) -> Result<Self> {
        let difference = Difference::between(before, wanted);
        ensure!(
            difference
                .serial
                .is_none_or(|serial| serial > before.serial),
            "its serial cannot be raised any further"
        );

        if difference.converts && before.format == 3 && before.obstacles.is_empty() {
            return Ok(Self::Convert { before, wanted });
        }
        let edits = edits(bytes, before, &difference)?;
        Ok(Self::Splice(Splice::new(bytes, edits)))
    }
}

impl<'a> Rewrite<'a> {
    /// `bytes` are those from which `before` was parsed.
    pub fn new(bytes: &[u8], before: &'a StateDocument, wanted: &'a StateDocument) -> Result<Self> {
        ensure!(
            !before.lossy,
            "it is not valid {}, so converting it would lose characters",
            before.encoding
        );
        let bytes = decode(bytes).bytes;

        // An encrypted state has no model, and only its encoding changes.
        let method = match (before.state(), wanted.state()) {
            (Some(before), Some(wanted)) => Method::between(&bytes, before, wanted)?,
            _ => Method::Splice(Splice::new(&bytes, Vec::new())),
        };
        Ok(Self {
            before,
            wanted,
            method,
        })
    }

    /// Takes the same bytes as [`Self::new`]. The result may not replace a state until [`Self::verify`]
    /// has passed on it.
    pub fn apply(&self, mut bytes: Vec<u8>) -> Result<Vec<u8>> {
        match self.before.encoding {
            Encoding::Utf8 => {}
            Encoding::Utf8Bom => {
                bytes.drain(..BYTE_ORDER_MARK.len());
            }
            Encoding::Utf16 => bytes = decode(&bytes).bytes.into_owned(),
        }

        match &self.method {
            Method::Splice(splice) => {
                edit::splice(&mut bytes, &splice.edits);
                Ok(bytes)
            }
            Method::Convert { before, wanted } => old_format::convert(&bytes, before, wanted),
        }
    }

    /// Checks that every byte outside the edits is still the same. It then parses the bytes afresh, and
    /// returns the result if it is exactly the wanted state.
    pub fn verify(&self, bytes: &[u8]) -> Result<StateDocument> {
        if let Method::Splice(splice) = &self.method {
            ensure!(
                splice.keeps_other_bytes(bytes),
                "the rewrite would have changed other bytes, which is a bug in terraform-doctor"
            );
        }

        let document = parse(bytes);
        let is_as_intended = match (self.before.state(), self.wanted.state()) {
            (Some(before), Some(wanted)) => document.state().is_some_and(|found| {
                has_intended_header(found, before, wanted) && has_same_resources(found, wanted)
            }),
            _ => matches!(document.content, Content::Encrypted),
        };

        ensure!(
            is_as_intended,
            "the rewrite did not read back as intended, which is a bug in terraform-doctor"
        );
        Ok(document)
    }
}

fn has_intended_header(found: &State, before: &State, wanted: &State) -> bool {
    let difference = Difference::between(before, wanted);
    let serial = difference.serial.unwrap_or(before.serial);
    let writer = difference.writer.as_ref().or(before.writer.as_ref());

    found.format == wanted.format && found.serial == serial && found.writer.as_ref() == writer
}

fn has_same_resources(found: &State, wanted: &State) -> bool {
    if found.lineage != wanted.lineage || found.resources.len() != wanted.resources.len() {
        return false;
    }

    let mut pairs = found.resources.iter().zip(&wanted.resources);
    pairs.all(|(a, b)| has_same_instances(a, b))
        && provider_strings(found).eq(provider_strings(wanted))
}

fn has_same_instances(a: &Resource, b: &Resource) -> bool {
    // Unflattening may raise a schema version.
    let is_same = |(a, b): (&Instance, &Instance)| {
        (&a.key, a.is_deposed, a.is_tainted) == (&b.key, b.is_deposed, b.is_tainted)
    };

    a.address == b.address
        && a.attributes == b.attributes
        && a.instances.len() == b.instances.len()
        && a.instances.iter().zip(&b.instances).all(is_same)
}

fn provider_strings(state: &State) -> impl Iterator<Item = &str> {
    state.fields().map(|(_, field)| field.value.text.as_str())
}

/// The sorted edits that carry out `difference`.
fn edits(bytes: &[u8], before: &State, difference: &Difference) -> Result<Vec<Edit>> {
    let Some(serial) = difference.serial else {
        return Ok(Vec::new());
    };
    ensure!(
        before.format == 4,
        "format {} cannot be edited",
        before.format
    );

    let mut edits = edit_whole_entries(bytes, difference)?;
    edits.reserve_exact(difference.moved.len() + EDITED_HEADER_FIELDS);
    for ProviderChange { resource, old, new } in &difference.moved {
        edits.push(replace_provider(resource, old, new)?);
    }

    edits.extend(
        difference
            .writer
            .iter()
            .map(|writer| before.set_writer(writer)),
    );
    edits.push(before.set_serial(serial));

    edit::sort(&mut edits);
    Ok(edits)
}

fn replace_provider(resource: &Resource, old: &ProviderField, new: &ProviderField) -> Result<Edit> {
    if new.has_source_address()
        && let Some(range) = &old.range
    {
        let json_text = serde_json::to_string(&new.value.text)?;
        return Ok(Edit::replace(range.clone(), json_text));
    }
    bail!(
        "{} would get a provider string that Terraform cannot use",
        resource.address
    )
}

/// The edits that drop entries or unflatten them.
fn edit_whole_entries(bytes: &[u8], difference: &Difference) -> Result<Vec<Edit>> {
    if difference.dropped.is_empty() && difference.unflattened.is_empty() {
        return Ok(Vec::new());
    }
    let entries = whole_entries(bytes).context("it holds bytes that are not UTF-8")?;

    let dropped: Vec<usize> = difference
        .dropped
        .iter()
        .map(|resource| resource.index)
        .collect();
    let mut edits = json::remove_items(bytes, &entries, &dropped);
    for resource in &difference.unflattened {
        let address = &resource.address;
        edits.extend(
            unflatten::edits(bytes, entries[resource.index], &address.resource.kind)
                .with_context(|| format!("{address} cannot be unflattened"))?,
        );
    }
    Ok(edits)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::state::resources::ProviderText;
    use crate::value::addr::Provider;
    use crate::value::release::Tool;
    use crate::value::words::join;

    const SAMPLE: &[u8] = include_bytes!("../../testdata/state-samples/v4-0.12.31.tfstate");

    /// Moves every legacy provider to `hashicorp/`, and with `prune` drops the empty entries.
    fn repaired(bytes: &[u8], prune: bool) -> Vec<u8> {
        let before = parse(bytes);

        let mut state = before.state().unwrap().clone();
        for (resource, field) in before.state().unwrap().fields() {
            let reference = field.reference().unwrap();
            if let Some(name) = reference.legacy_name() {
                let moved = reference.moved_to(&Provider::implied(name, Tool::Terraform));
                let text = ProviderText::new(moved.to_string());
                state.replace_provider(resource.index, &field.value.text, &text);
            }
        }
        if prune {
            state.drop_empty_entries();
        }
        let wanted = StateDocument {
            content: Content::State(state),
            ..before.clone()
        };

        let rewrite = Rewrite::new(bytes, &before, &wanted).unwrap();
        let result = rewrite.apply(bytes.to_vec()).unwrap();
        rewrite.verify(&result).unwrap();
        result
    }

    #[test]
    fn matches_the_edit_that_real_releases_accept() {
        let expected = include_str!("../../testdata/state-samples/minimal-edit-of-0.12.31.tfstate");

        let result = String::from_utf8(repaired(SAMPLE, false)).unwrap();

        assert_eq!(result, expected.replace("0.12.31", "0.13.0"));
    }

    #[test]
    fn a_missing_version_is_added_so_that_0_12_refuses_the_file() {
        let before = concat!(
            r#"{"version":4,"#,
            r#""resources":[{"mode":"data","type":"a","name":"b","provider":"provider.a"}]}"#,
        );
        let expected = concat!(
            r#"{"version":4, "terraform_version": "0.13.0", "serial": 1,"#,
            r#""resources":[{"mode":"data","type":"a","name":"b","#,
            r#""provider":"provider[\"registry.terraform.io/hashicorp/a\"]"}]}"#,
        );

        assert_eq!(repaired(before.as_bytes(), false), expected.as_bytes());
    }

    #[test]
    fn verification_catches_a_wrong_result() {
        let before = parse(SAMPLE);
        let mut rewrite = Rewrite::new(SAMPLE, &before, &before).unwrap();
        let other = repaired(SAMPLE, false);
        assert!(rewrite.verify(&other).is_err());

        // Even if all its bytes counted as edited, it would not be the wanted state.
        rewrite.method = Method::Splice(Splice::new(&[], Vec::new()));
        assert!(rewrite.verify(SAMPLE).is_ok() && rewrite.verify(&other).is_err());
    }

    const BUILT_IN: &str = "provider.terraform";
    const CURRENT: &str = r#"provider[\"registry.terraform.io/hashicorp/aws\"]"#;
    const OLD_PROVIDERS: &[&str] = &[
        BUILT_IN,
        "provider.aws",
        r#"provider[\"-/aws\"]"#,
        r#"provider[\"registry.terraform.io/-/aws\"]"#,
    ];

    #[derive(Clone, Debug)]
    struct GeneratedResource {
        name: String,
        module_prefix: String,
        provider: &'static str,
        alias: String,
        instances: usize,
    }

    impl GeneratedResource {
        /// The attributes look like the fields that a repair changes, and must stay as they are.
        fn render(&self, gap: &str) -> String {
            let name = &self.name;
            let provider = format!("{}{}{}", self.module_prefix, self.provider, self.alias);
            let attributes = format!(r#"{{"provider":"provider.aws","serial":1,"x":"{name}"}}"#);
            let instances = (0..self.instances)
                .map(|key| format!(r#"{{"index_key":{key},"attributes":{attributes}}}"#));
            let instances = join(instances, ",");

            let address = format!(r#""mode":"managed","type":"a","name":"{name}""#);
            format!(r#"{{{address},{gap}"provider":{gap}"{provider}","instances":[{instances}]}}"#)
        }
    }

    #[derive(Clone, Debug)]
    struct GeneratedState {
        resources: Vec<GeneratedResource>,
        /// The white space between tokens.
        gap: String,
        writer: &'static str,
        serial: u64,
    }

    impl GeneratedState {
        fn render(&self) -> String {
            let gap = &self.gap;
            let resources = self.resources.iter().map(|resource| resource.render(gap));
            let resources = join(resources, &format!(",{gap}"));

            let header = format!(
                r#""version":4,"terraform_version":"{}","serial":{gap}{}"#,
                self.writer, self.serial
            );
            format!(r#"{{{gap}{header},"resources":[{resources}]}}{gap}"#)
        }

        /// What [`repaired`] should make of this state.
        fn expected(&self, prune: bool) -> Self {
            let mut expected = self.clone();
            if prune {
                expected.resources.retain(|resource| resource.instances > 0);
            }

            let mut any_moved = false;
            for resource in &mut expected.resources {
                if resource.provider != BUILT_IN {
                    resource.provider = CURRENT;
                    any_moved = true;
                }
            }

            if any_moved && self.writer == "0.12.31" {
                expected.writer = "0.13.0";
            }
            if any_moved || expected.resources.len() < self.resources.len() {
                expected.serial += 1;
            }
            expected
        }
    }

    prop_compose! {
        fn any_resource()(
            name in "[a-zé<>]{0,9}",
            module_prefix in r"(module\.[a-c]\.){0,2}",
            provider in prop::sample::select(OLD_PROVIDERS),
            alias in r"(\.[a-z]{1,3})?",
            instances in 0..3usize,
        ) -> GeneratedResource {
            GeneratedResource { name, module_prefix, provider, alias, instances }
        }
    }

    prop_compose! {
        fn any_state()(
            mut resources in prop::collection::vec(any_resource(), 0..8),
            gap in "( |\n|\r\n|\t){0,3}",
            writer in prop::sample::select(vec!["0.12.31", "0.13.7", "1.15.5"]),
            serial in prop::sample::select(vec![0, 9, 99, 4242u64]),
        ) -> GeneratedState {
            // Two resources with one name would make the state invalid.
            for (index, resource) in resources.iter_mut().enumerate() {
                resource.name += &index.to_string();
            }
            GeneratedState { resources, gap, writer, serial }
        }
    }

    fn encode(text: &str, encoding: Encoding) -> Vec<u8> {
        let marked = format!("{BYTE_ORDER_MARK}{text}");
        match encoding {
            Encoding::Utf8 => text.into(),
            Encoding::Utf8Bom => marked.into(),
            Encoding::Utf16 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }

    const ENCODINGS: &[Encoding] = &[Encoding::Utf8, Encoding::Utf8Bom, Encoding::Utf16];

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn only_the_intended_bytes_change_and_only_once(
            state in any_state(),
            prune: bool,
            encoding in prop::sample::select(ENCODINGS),
        ) {
            let once = repaired(&encode(&state.render(), encoding), prune);

            prop_assert_eq!(String::from_utf8_lossy(&once), state.expected(prune).render());
            prop_assert_eq!(repaired(&once, prune), once);
        }
    }
}
