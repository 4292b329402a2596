//! Warns where an attribute that an upgrade takes away may be read from an object that was handed on whole.
//!
//! No schema can be followed through an output, a variable or a function, so this goes by the attribute's name.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use crate::config::untraced::{self, UntracedRead};
use crate::model::finding::{Finding, Severity};
use crate::model::root::Root;
use crate::model::schema::ProviderSchema;
use crate::value::addr::ResourceAddr;

pub fn check(root: &Root, present: &ProviderSchema, wanted: &ProviderSchema) -> Vec<Finding> {
    let nodes = &root.tree.nodes[..root.tree.called];
    let conformances: Vec<Arc<_>> = nodes
        .iter()
        .map(|node| wanted.conformance(&node.module, root.release.tool))
        .collect();

    let mut lost: BTreeMap<&str, &ResourceAddr> = BTreeMap::new();
    for resource in conformances
        .iter()
        .flat_map(|conformance| &conformance.handed_on)
    {
        lost.extend(lost_attributes(resource, present, wanted).map(|name| (name, resource)));
    }

    let mut findings = Vec::new();
    for (index, (node, conformance)) in nodes
        .iter()
        .zip(&conformances)
        .enumerate()
        .filter(|_| !lost.is_empty())
    {
        let known: HashSet<_> = conformance
            .known_reads
            .iter()
            .map(|span| (&span.source.path, span.range.start))
            .collect();

        for (name, resource) in &lost {
            let mut places = untraced::reads_of(&node.module, &resource.kind, name, index > 0);
            places.retain(|UntracedRead { span, .. }| {
                !known.contains(&(&span.source.path, span.range.start))
            });

            findings.extend(places.iter().map(|read| {
                let message = format!(
                    "this may read `{name}` of {resource}, which {wanted} has removed or reshaped"
                );
                let finding = Finding::new(Severity::Warning, &read.span, message)
                    .provider(&wanted.provider)
                    .about(format_args!("{resource}.{name}"))
                    .note("that object is handed on whole, so no schema shows what is read of it")
                    .help("if it is that attribute, change it; otherwise add an ignore comment");

                if read.has_default {
                    return Finding {
                        severity: Severity::Note,
                        ..finding
                    }
                    .note("`lookup` then gives its default");
                }
                finding.with_upgrade(
                    &wanted.provider,
                    format!("{}.{name}, perhaps read indirectly", resource.kind),
                )
            }));
        }
    }
    findings
}

/// A list that becomes an object, or the reverse, is no longer what a function, a loop or a caller expects.
pub fn check_reshaped(
    root: &Root,
    present: &ProviderSchema,
    wanted: &ProviderSchema,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (index, node) in root.tree.nodes.iter().enumerate() {
        let [before, after] =
            [present, wanted].map(|schema| schema.conformance(&node.module, root.release.tool));
        let was_object: HashMap<_, bool> = (before.whole_parts.iter())
            .map(|part| {
                (
                    (&part.span.source.path, part.span.range.start),
                    part.is_object,
                )
            })
            .collect();

        for part in after
            .whole_parts
            .iter()
            .filter(|part| index > 0 || !part.is_output)
        {
            if was_object.get(&(&part.span.source.path, part.span.range.start))
                == Some(&!part.is_object)
            {
                let shape = if part.is_object {
                    "an object"
                } else {
                    "a collection"
                };
                let finding = Finding::new(Severity::Warning, &part.span, format!("{} becomes {shape} in {wanted}", part.cause))
                    .provider(&wanted.provider)
                    .about(format_args!("{} as a whole", part.cause))
                    .with_upgrade(&wanted.provider, format!("{}, used as a whole", part.cause))
                    .note("what is done with it here may fail, or give another value")
                    .help("read just the attributes that you need; if the new shape will do, add an ignore comment");
                findings.push(finding);
            }
        }
    }
    findings
}

fn lost_attributes<'a>(
    resource: &ResourceAddr,
    present: &'a ProviderSchema,
    wanted: &'a ProviderSchema,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let body_in = |schema: &ProviderSchema| {
        Some(
            schema
                .shapes
                .resource_type(resource.mode, &resource.kind)?
                .body,
        )
    };
    let bodies = body_in(present).zip(body_in(wanted));

    bodies.into_iter().flat_map(move |(old, new)| {
        let fields = present.shapes.fields(old).iter().filter(move |field| {
            let old_type = &present.shapes[field.type_id];
            wanted.shapes.field(new, &field.name).is_none_or(|kept| {
                !old_type.is_primitive() && wanted.shapes[kept.type_id].noun() != old_type.noun()
            })
        });
        fields.map(|field| &*field.name)
    })
}
