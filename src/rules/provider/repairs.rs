//! Works out the fix for each misfit of one module.
//!
//! An argument, the references to it and its item in `ignore_changes` change in one fix, or none of them does.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use semver::Version;

use super::{migrate, reshape};
use crate::config::edit::{ParsedFile, Refusal};
use crate::known::migrations::{self, Change};
use crate::model::fix::{Fix, ProviderSince, Step};
use crate::model::hold::Hold;
use crate::model::schema::{Misfit, MisfitKind, ProviderSchema};
use crate::model::since::Since;
use crate::value::edit::{self, Edit};
use crate::value::path::FilePath;
use crate::value::release::V0_15;
use crate::value::source::Source;

pub type Repair = Result<Fix, Hold>;

#[derive(Default)]
struct Files(HashMap<FilePath, Result<ParsedFile, Refusal>>);

impl Files {
    fn get(&mut self, source: &Arc<Source>) -> Result<&ParsedFile, Refusal> {
        let parsed = self
            .0
            .entry(source.path.clone())
            .or_insert_with(|| ParsedFile::parse(source));
        parsed.as_ref().map_err(|refusal| *refusal)
    }
}

/// One for each of `misfits`. None where no repair is known.
pub fn of_each(schema: &ProviderSchema, misfits: &[Misfit]) -> Vec<Option<Repair>> {
    let mut together: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, misfit) in misfits
        .iter()
        .enumerate()
        .filter(|(_, misfit)| !misfit.is_deprecation())
    {
        together
            .entry((&misfit.subject, &misfit.path))
            .or_default()
            .push(index);
    }

    let mut files = Files::default();
    let mut repairs = vec![None; misfits.len()];
    for indexes in together.into_values() {
        let group: Vec<&Misfit> = indexes.iter().map(|&index| &misfits[index]).collect();
        let repair = of_group(schema, &group, &mut files);
        for index in indexes {
            repairs[index].clone_from(&repair);
        }
    }
    repairs
}

fn of_group(schema: &ProviderSchema, group: &[&Misfit], files: &mut Files) -> Option<Repair> {
    let shapes = &schema.shapes;
    let is_gone = |misfit: &&Misfit| {
        matches!(
            misfit.kind,
            MisfitKind::Retired
                | MisfitKind::UnknownArgument
                | MisfitKind::UnknownBlock
                | MisfitKind::UnknownAttribute { .. }
        )
    };

    let row =
        migrations::of(&schema.provider, &group[0].cause()).filter(|_| group.iter().all(is_gone));
    let (change, version): (Option<&Change>, &Version) = match row {
        Some(row) => (
            Some(&row.change),
            row.neutral_from
                .as_ref()
                .filter(|&first| *first <= schema.version)?,
        ),
        None if group
            .iter()
            .all(|misfit| reshape::applies_to(shapes, misfit)) =>
        {
            (None, &schema.version)
        }
        None => return None,
    };

    let is_ignored = |misfit: &&&Misfit| {
        misfit.kind
            == MisfitKind::UnknownAttribute {
                is_ignored_change: true,
            }
    };
    let is_set = group
        .iter()
        .any(|misfit| !matches!(misfit.kind, MisfitKind::UnknownAttribute { .. }));
    if let Some(ignored) = group.iter().find(is_ignored).filter(|_| !is_set) {
        let reason = "the block does not set it, so ignoring its successor could hide changes that are planned today";
        return Some(Err(Hold::because(reason).at(&ignored.span)));
    }

    let mut by_file: BTreeMap<&FilePath, (&Arc<Source>, Vec<Edit>)> = BTreeMap::new();
    for misfit in group {
        let source = &misfit.span.source;
        let (_, known) = by_file.entry(&source.path).or_insert((source, Vec::new()));

        // One edit turns all the blocks of a type.
        let place = Edit::delete(misfit.span.range.clone());
        if known.iter().any(|edit| edit.overlaps(&place)) {
            continue;
        }
        let edits = match change {
            Some(change) => migrate::edits(change, misfit, files.get(source)),
            None => reshape::edits(shapes, misfit, files.get(source)),
        };
        match edits {
            Ok(edits) => known.extend(edits),
            Err(refusal) => return Some(Err(Hold::because(refusal).at(&misfit.span))),
        }
    }

    let writes_one = by_file
        .values()
        .flat_map(|(_, edits)| edits)
        .any(|edit| edit.text.contains("one("));
    let steps = by_file.into_values().map(|(source, mut edits)| {
        edit::sort(&mut edits);
        Step::Edit {
            source: Arc::clone(source),
            edits,
        }
    });

    Some(Ok(Fix {
        provider_since: Some(ProviderSince {
            provider: schema.provider.clone(),
            version: version.clone(),
        }),
        ..Fix::of_steps(
            steps.collect(),
            if writes_one {
                Since::terraform(V0_15)
            } else {
                Since::HCL_2
            },
        )
    }))
}
