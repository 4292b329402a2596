//! Compares all that one module has of a provider with one of its schemas.

use std::collections::HashMap;

use super::bodies::BodyCheck;
use super::early_values::EarlyValues;
use super::misfit::{Certainty, Conformance, Misfit, MisfitKind, Subject};
use super::references::ReferenceCheck;
use super::types::Shapes;
use crate::config::module::Module;
use crate::config::outline::{OutlinedBlock, OutlinedBody};

/// `local_names` are what the module calls the provider.
pub fn check(shapes: &Shapes, module: &Module, local_names: &[&str]) -> Conformance {
    let mut found = Conformance::default();
    let values = &EarlyValues::of(module);
    let mut bodies = HashMap::new();

    let resources = module
        .resources
        .values()
        .filter(|block| local_names.contains(&block.local_name()));
    for address in resources.map(|block| &block.address) {
        let block = module.blocks().at(&address.to_string());
        // Another rule reports what is declared twice, or only overridden.
        let block = block.filter(|block| block.declarations().count() == 1);
        let Some((types, block)) = shapes.types_of(address.mode).zip(block) else {
            continue;
        };

        let subject = Subject::Resource(address.clone());
        let header = block.first().span();
        let resource_type = types.get(&address.kind);
        let kind = match resource_type {
            Some(known) => known.deprecation.clone().map(MisfitKind::Deprecated),
            None => Some(MisfitKind::UnknownType),
        };
        found.misfits.extend(kind.map(|kind| Misfit {
            subject: subject.clone(),
            path: Vec::new(),
            parent: None,
            kind,
            span: header.clone(),
            certainty: Certainty::Sure,
        }));

        if let Some(known) = resource_type {
            let parts: Vec<OutlinedBody> = block.parts().map(OutlinedBlock::body).collect();
            BodyCheck {
                shapes,
                values,
                subject,
                found: &mut found.misfits,
            }
            .check(&header, &parts, known.body);
            bodies.insert(address, known.body);
        }
    }

    for local_name in local_names {
        for (alias, blocks) in configurations(module, local_name) {
            let subject = Subject::Configuration {
                local_name: (*local_name).to_owned(),
                alias,
            };
            let parts: Vec<OutlinedBody> = blocks.iter().map(|block| block.body()).collect();
            BodyCheck {
                shapes,
                values,
                subject,
                found: &mut found.misfits,
            }
            .check(&blocks[0].span(), &parts, shapes.configuration);
        }
    }

    if !bodies.is_empty() {
        ReferenceCheck {
            shapes,
            module,
            values,
            bodies: &bodies,
            found: &mut found,
        }
        .check();
    }

    let place = |misfit: &Misfit| {
        (
            misfit.span.source.path.clone(),
            misfit.span.range.start,
            misfit.path.clone(),
        )
    };
    found.misfits.sort_by_cached_key(place);
    found
        .misfits
        .dedup_by(|a, b| place(a) == place(b) && a.kind == b.kind);
    found
}

/// The `provider` blocks of one name by their alias, each followed by its overrides.
fn configurations<'a>(
    module: &'a Module,
    local_name: &str,
) -> HashMap<Option<String>, Vec<OutlinedBlock<'a>>> {
    let mut by_alias: HashMap<_, Vec<_>> = HashMap::new();
    let merged = module.blocks().at(&format!("provider.{local_name}"));

    for block in merged.into_iter().flat_map(|block| block.parts()) {
        let alias = block
            .body()
            .argument("alias")
            .and_then(|alias| alias.constant().text().ok());
        by_alias.entry(alias).or_default().push(block);
    }
    by_alias
}
