//! Chooses the fixes of one diagnosis that can be made together, and makes them in memory.
//!
//! A fix is taken whole or not at all. One that conflicts with an earlier fix waits: the rules run
//! on the result and may offer it again. One that spoils a file even by itself is refused.

use std::collections::{BTreeMap, HashSet};
use std::ptr;

use super::merge::Merged;
use super::plan::TextChange;
use crate::model::fix::{Fix, Step};
use crate::value::path::FilePath;

/// The fixes that were taken, and what they make of the text files.
pub struct Round<'a> {
    pub fixes: Vec<&'a Fix>,
    /// The fixes that, even alone, give a file that Terraform could not parse.
    pub refused: Vec<&'a Fix>,
    pub texts: Vec<TextChange>,
    /// For each module's folder, the files that its new declarations go into.
    declared_in: BTreeMap<FilePath, Vec<FilePath>>,
}

impl<'a> Round<'a> {
    pub fn merge(mut offered: Vec<&'a Fix>) -> Self {
        let mut refused = Vec::new();

        // Some conflicts only show once everything is merged. Each attempt leaves out at least one more fix.
        loop {
            let mut merged = Merged::default();
            let mut fixes = Vec::new();
            for &fix in &offered {
                if !merged.overlaps(fix) {
                    merged.add(fix);
                    fixes.push(fix);
                }
            }

            let result = merged.finish();
            let round = Self {
                fixes,
                refused,
                texts: result.texts,
                declared_in: result.declared_in,
            };
            if result.spoilt.is_empty() {
                return round;
            }

            let at_fault = round.at_fault(&result.spoilt);
            refused = round.refused;
            for fix in offered.extract_if(.., |fix| at_fault.contains(&ptr::from_ref(*fix))) {
                if !go_together(&[fix]) {
                    refused.push(fix);
                }
            }
        }
    }

    /// The files that a fix writes, in the order of its steps.
    pub fn files_of(&self, fix: &Fix) -> Vec<FilePath> {
        let mut files = Vec::new();
        for step in &fix.steps {
            match step {
                Step::Declare { module, .. } => files.extend(
                    self.declared_in
                        .get(&module.dir)
                        .into_iter()
                        .flatten()
                        .cloned(),
                ),
                Step::Append { source, .. } => files.push(source.path.clone()),
                _ => files.push(step.path().clone()),
            }
        }
        files
    }

    /// The fixes to leave out so that the others no longer spoil these files.
    fn at_fault(&self, spoilt: &[FilePath]) -> HashSet<*const Fix> {
        let mut at_fault = HashSet::new();
        for path in spoilt {
            let mut suspects = self.fixes.clone();
            suspects.retain(|fix| self.files_of(fix).contains(path));

            let misfits = admit(&mut Vec::new(), &suspects);
            at_fault.extend(misfits.into_iter().map(ptr::from_ref));
        }
        at_fault
    }
}

/// Adds to `taken` the candidates that go together with it, the earlier first, and returns the
/// others. Halving keeps the number of parses small where a file has many fixes.
fn admit<'a>(taken: &mut Vec<&'a Fix>, candidates: &[&'a Fix]) -> Vec<&'a Fix> {
    if go_together(&[taken, candidates].concat()) {
        taken.extend(candidates);
        return Vec::new();
    }
    if candidates.len() == 1 {
        return candidates.to_vec();
    }

    let (earlier, later) = candidates.split_at(candidates.len() / 2);
    let mut misfits = admit(taken, earlier);
    misfits.extend(admit(taken, later));
    misfits
}

fn go_together(fixes: &[&Fix]) -> bool {
    let mut merged = Merged::default();
    for fix in fixes {
        merged.add(fix);
    }
    merged.finish().spoilt.is_empty()
}
