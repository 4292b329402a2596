//! Turns the difference between a state and its wanted form into the fewest changed bytes.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use semver::Version;
use serde_json::value::RawValue;

use super::json::{self, Top};
use super::parse::{decoded, parse};
use super::{Content, ProviderField, Resource, State, StateDocument};
use crate::value::edit::{self, Edit};
use crate::value::hash::Fingerprint;
use crate::value::release::V0_13;
use crate::value::source::Encoding;

/// How a wanted state differs from the one that was read.
pub struct Difference<'a> {
    /// An entry, a provider string of it, and the string that takes its place.
    pub moved: Vec<(&'a Resource, &'a ProviderField, &'a ProviderField)>,
    pub dropped: Vec<&'a Resource>,
    /// The new serial, unless only the encoding changes.
    pub serial: Option<u64>,
    /// The new `terraform_version`. 0.12 would read new addresses as garbage and create every
    /// resource again, so it must be made to refuse the file. Any later version would lock 0.13 out.
    pub writer: Option<Version>,
}

impl<'a> Difference<'a> {
    pub fn between(before: &'a State, wanted: &'a State) -> Self {
        let (mut moved, mut dropped) = (Vec::new(), Vec::new());
        let mut remaining = wanted.resources.iter().peekable();
        for resource in &before.resources {
            let Some(after) = remaining.next_if(|after| after.index == resource.index) else {
                dropped.push(resource);
                continue;
            };
            let pairs = resource.providers.iter().zip(&after.providers);
            moved.extend(
                pairs
                    .filter(|(old, new)| old.value.text != new.value.text)
                    .map(|(old, new)| (resource, old, new)),
            );
        }
        let too_old = before.writer.as_ref().is_none_or(|writer| *writer < V0_13);
        let writer = (too_old && !moved.is_empty()).then_some(V0_13);
        let serial =
            (!moved.is_empty() || !dropped.is_empty()).then(|| before.serial.wrapping_add(1));
        Self {
            moved,
            dropped,
            serial,
            writer,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.serial.is_none()
    }
}

/// Rewrites `bytes`, from which `before` was parsed, within their own buffer. Nothing may be
/// stored until [`verify`] has passed on the result.
pub fn rewrite(
    mut bytes: Vec<u8>,
    before: &StateDocument,
    wanted: &StateDocument,
) -> Result<Vec<u8>> {
    ensure!(
        !before.lossy,
        "it is not valid {}, so converting it would lose characters",
        before.encoding
    );
    match before.encoding {
        Encoding::Utf8 => {}
        Encoding::Utf8Bom => drop(bytes.drain(.."\u{feff}".len())),
        Encoding::Utf16 => bytes = decoded(&bytes).0.into_owned(),
    }
    let Some((before, wanted)) = before.state().zip(wanted.state()) else {
        return Ok(bytes);
    };
    let edits = edits(&bytes, before, &Difference::between(before, wanted))?;
    let kept = edit::kept(bytes.len(), &edits);
    let untouched = Fingerprint::of_parts(kept.iter().map(|(range, _)| &bytes[range.clone()]));
    edit::splice(&mut bytes, &edits);
    let found = Fingerprint::of_parts(kept.iter().map(|(range, to)| &bytes[*to..to + range.len()]));
    ensure!(
        untouched == found,
        "the rewrite would have changed other bytes, which is a bug in terraform-doctor"
    );
    Ok(bytes)
}

/// Parses rewritten bytes afresh, and returns the result if it is exactly the wanted state.
pub fn verify(
    bytes: &[u8],
    before: &StateDocument,
    wanted: &StateDocument,
) -> Result<StateDocument> {
    let document = parse(bytes);
    let same = match (document.state(), before.state().zip(wanted.state())) {
        (Some(found), Some((before, wanted))) => {
            let difference = Difference::between(before, wanted);
            let same_entry = |(a, b): (&Resource, &Resource)| {
                a.address == b.address && a.instances == b.instances
            };
            found.serial == difference.serial.unwrap_or(before.serial)
                && found.writer == difference.writer.or(before.writer.clone())
                && found.resources.len() == wanted.resources.len()
                && found
                    .resources
                    .iter()
                    .zip(&wanted.resources)
                    .all(same_entry)
                && found
                    .fields()
                    .map(|(_, f)| &f.value.text)
                    .eq(wanted.fields().map(|(_, f)| &f.value.text))
        }
        (_, expected) => expected.is_none() && matches!(document.content, Content::Encrypted),
    };
    ensure!(
        same,
        "the rewrite did not read back as intended, which is a bug in terraform-doctor"
    );
    Ok(document)
}

fn edits(bytes: &[u8], before: &State, difference: &Difference) -> Result<Vec<Edit>> {
    let Some(serial) = difference.serial else {
        return Ok(Vec::new());
    };
    ensure!(
        before.format == 4,
        "format {} cannot hold provider source addresses",
        before.format
    );
    ensure!(
        serial > before.serial,
        "its serial cannot be raised any further"
    );
    let mut edits = removals(bytes, &difference.dropped)?;
    for (resource, old, new) in &difference.moved {
        if old.range.is_empty()
            || new
                .reference()
                .is_none_or(|reference| reference.legacy_name().is_some())
        {
            bail!(
                "{} would get a provider string that Terraform cannot use",
                resource.address
            );
        }
        edits.push(Edit::replace(
            old.range.clone(),
            serde_json::to_string(&new.value.text)?,
        ));
    }
    let mut set = |name: &str, range: &Option<Range<usize>>, value: String| {
        edits.push(match range {
            Some(range) => Edit::replace(range.clone(), value),
            None => Edit::insert(before.layout.format.end, format!(", \"{name}\": {value}")),
        });
    };
    if let Some(writer) = &difference.writer {
        set(
            "terraform_version",
            &before.layout.writer,
            format!("\"{writer}\""),
        );
    }
    set("serial", &before.layout.serial, serial.to_string());
    edit::sort(&mut edits);
    Ok(edits)
}

/// Cuts entries out of `resources`, each with one of the commas beside it.
fn removals(bytes: &[u8], dropped: &[&Resource]) -> Result<Vec<Edit>> {
    if dropped.is_empty() {
        return Ok(Vec::new());
    }
    let top = serde_json::from_slice::<Top<Vec<&RawValue>>>(bytes).ok();
    let entries = top
        .and_then(|top| top.resources.flatten())
        .context("it holds bytes that are not UTF-8")?;
    let range = |index: usize| json::range(bytes, entries[index]);
    let leading = dropped
        .iter()
        .enumerate()
        .take_while(|(place, resource)| *place == resource.index)
        .count();
    if leading == entries.len() {
        let (start, end) = (range(0).start, range(leading - 1).end);
        let inside = bytes[..start].trim_ascii_end().len()
            ..bytes.len() - bytes[end..].trim_ascii_start().len();
        return Ok(vec![Edit::delete(inside)]);
    }
    let later = dropped[leading..]
        .iter()
        .map(|resource| range(resource.index - 1).end..range(resource.index).end);
    Ok(later
        .chain(Some(range(0).start..range(leading).start))
        .map(Edit::delete)
        .collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::state::ProviderText;
    use crate::value::addr::Provider;
    use crate::value::release::Tool;

    fn repaired(bytes: &[u8], prune: bool) -> Vec<u8> {
        let before = parse(bytes);
        let mut state = before.state().unwrap().clone();
        for (resource, field) in before.state().unwrap().fields() {
            let reference = field.reference().unwrap();
            if let Some(name) = reference.legacy_name() {
                let to = reference.moved_to(&Provider::implied(name, Tool::Terraform));
                state.replace_provider(
                    resource.index,
                    &field.value.text,
                    &ProviderText::new(to.to_string()),
                );
            }
        }
        if prune {
            state.drop_empty_entries();
        }
        let wanted = StateDocument {
            content: Content::State(state),
            ..before.clone()
        };
        let result = rewrite(bytes.to_vec(), &before, &wanted).unwrap();
        verify(&result, &before, &wanted).unwrap();
        result
    }

    #[test]
    fn matches_the_edit_that_real_releases_accept() {
        let expected = include_str!("../../testdata/state-samples/minimal-edit-of-0.12.31.tfstate");
        let result = repaired(
            include_bytes!("../../testdata/state-samples/v4-0.12.31.tfstate"),
            false,
        );
        assert_eq!(
            String::from_utf8(result).unwrap(),
            expected.replace("0.12.31", "0.13.0")
        );
    }

    #[test]
    fn a_missing_version_is_added_so_that_0_12_refuses_the_file() {
        let entry = |provider| {
            format!(
                r#""resources":[{{"mode":"data","type":"a","name":"b","provider":"{provider}"}}]}}"#
            )
        };
        let result = repaired(
            format!(r#"{{"version":4,{}"#, entry("provider.a")).as_bytes(),
            false,
        );
        let entry = entry(r#"provider[\"registry.terraform.io/hashicorp/a\"]"#);
        assert_eq!(
            result,
            format!(r#"{{"version":4, "terraform_version": "0.13.0", "serial": 1,{entry}"#)
                .into_bytes()
        );
    }

    #[test]
    fn verification_catches_a_wrong_result() {
        let bytes = include_bytes!("../../testdata/state-samples/v4-0.12.31.tfstate");
        let before = parse(bytes);
        assert!(verify(&repaired(bytes, false), &before, &before).is_err());
    }

    /// A module prefix, a spelling, an alias, an instance count and a decoy attribute.
    type Entry = (String, usize, String, usize, String);

    fn render(entries: &[Entry], gap: &str, version: &str, serial: u64, done: bool) -> String {
        let spellings = [
            "provider.aws",
            r#"provider[\"-/aws\"]"#,
            r#"provider[\"registry.terraform.io/-/aws\"]"#,
        ];
        let entries = entries.iter().map(|(prefix, spelling, alias, count, decoy)| {
            let provider = match spellings.get(*spelling) {
                Some(_) if done => r#"provider[\"registry.terraform.io/hashicorp/aws\"]"#,
                Some(spelling) => spelling,
                None => "provider.terraform",
            };
            let instances = (0..*count).map(|key| {
                format!(r#"{{"index_key":{key},"attributes":{{"provider":"provider.aws","serial":1,"x":"{decoy}"}}}}"#)
            });
            let instances = instances.collect::<Vec<_>>().join(",");
            format!(
                r#"{{"mode":"managed","type":"a","name":"{decoy}",{gap}"provider":{gap}"{prefix}{provider}{alias}","instances":[{instances}]}}"#
            )
        });
        let entries = entries.collect::<Vec<_>>().join(&format!(",{gap}"));
        format!(
            r#"{{{gap}"version":4,"terraform_version":"{version}","serial":{gap}{serial},"resources":[{entries}]}}{gap}"#
        )
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn only_the_intended_bytes_change_and_only_once(
            mut entries in prop::collection::vec((r"(module\.[a-c]\.){0,2}", 0..4usize, r"(\.[a-z]{1,3})?", 0..3usize, "[a-zé<>]{0,9}"), 0..8),
            gap in "( |\n|\r\n|\t){0,3}",
            version in prop::sample::select(vec!["0.12.31", "0.13.7", "1.15.5"]),
            serial in prop::sample::select(vec![0, 9, 99, 4242u64]),
            prune: bool,
            encoding in 0..3,
        ) {
            entries.iter_mut().enumerate().for_each(|(index, entry)| entry.4 += &index.to_string());
            let text = render(&entries, &gap, version, serial, false);
            let bytes = match encoding {
                0 => text.into_bytes(),
                1 => format!("\u{feff}{text}").into_bytes(),
                _ => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            };
            let count = entries.len();
            entries.retain(|entry| !prune || entry.3 > 0);
            let moved = entries.iter().any(|entry| entry.1 < 3);
            let version = if moved && version == "0.12.31" { "0.13.0" } else { version };
            let expected = render(&entries, &gap, version, serial + u64::from(moved || entries.len() < count), true);
            let once = repaired(&bytes, prune);
            prop_assert_eq!(String::from_utf8_lossy(&once), expected);
            prop_assert_eq!(repaired(&once, prune), once);
        }
    }
}
