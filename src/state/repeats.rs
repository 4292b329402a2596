//! Judges the instances that have the address of an earlier one. Only an exact copy can be dropped.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::flaw::{FlawKind, FlawSubject, Flaws};
use super::json::{self, Members};
use super::raw_entry::whole_entries;
use super::resources::{ObjectIndex, Resource};

pub struct Repeat {
    pub first: ObjectIndex,
    pub again: ObjectIndex,
    /// That of the second one's entry.
    pub offset: usize,
}

pub fn check(buffer: &[u8], resources: &[Resource], repeats: &[Repeat], flaws: &mut Flaws) {
    if repeats.is_empty() {
        return;
    }
    let entries = whole_entries(buffer).unwrap_or_default();
    let instances: Vec<Vec<&RawValue>> = entries
        .iter()
        .map(|entry| instances_of(entry).unwrap_or_default())
        .collect();
    let raw = |(entry, position): ObjectIndex| instances.get(entry)?.get(position).copied();
    let provider = |(entry, _): ObjectIndex| {
        resources[entry]
            .providers
            .first()
            .map(|field| &field.value.text)
    };

    let mut copies: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for &Repeat {
        first,
        again,
        offset,
    } in repeats
    {
        let subject = FlawSubject::Entry(Arc::clone(&resources[again.0].address));
        let offset = raw(again).map_or(offset, |raw| json::range(buffer, raw).start);

        if provider(first) == provider(again)
            && raw(first)
                .zip(raw(again))
                .is_some_and(|(a, b)| is_same(a, b))
        {
            copies.entry(again.0).or_default().push(again.1);
            flaws.add_cured(FlawKind::SameObjectTwice, offset, subject, []);
        } else {
            flaws.add(FlawKind::TwoObjects, offset, subject);
        }
    }

    let mut emptied = Vec::new();
    for (entry, positions) in copies {
        if positions.len() == instances[entry].len() {
            emptied.push(entry);
        } else {
            flaws.add_cure(
                FlawKind::SameObjectTwice,
                json::remove_items(buffer, &instances[entry], &positions),
            );
        }
    }
    flaws.add_cure(
        FlawKind::SameObjectTwice,
        json::remove_items(buffer, &entries, &emptied),
    );
}

fn instances_of(entry: &RawValue) -> Option<Vec<&RawValue>> {
    let fields: Members = serde_json::from_str(entry.get()).ok()?;
    json::items(fields.get("instances")?.value)
}

/// White space and the order of fields do not count. Reading a large number loses digits, so the two must
/// also be made of the same characters.
fn is_same(a: &RawValue, b: &RawValue) -> bool {
    let parsed = |raw: &RawValue| serde_json::from_str::<Value>(raw.get()).ok();
    let characters = |raw: &RawValue| {
        let mut bytes: Vec<u8> = raw
            .get()
            .bytes()
            .filter(|byte| !byte.is_ascii_whitespace())
            .collect();
        bytes.sort_unstable();
        bytes
    };
    a.get() == b.get()
        || (parsed(a).is_some() && parsed(a) == parsed(b) && characters(a) == characters(b))
}
