//! Works out what the next plan of each root would refuse, and what it would do with each state.
//!
//! It happens here and not in a rule, because it reads files of variables, and a state's values once more.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::loader::Loader;
use crate::config::index::BlockAddress;
use crate::config::module::Module;
use crate::model::Model;
use crate::model::evaluation::{Evaluator, Inputs};
use crate::model::outlook::{Fault, Outlook};
use crate::model::policy::Need;
use crate::model::refactoring::{Statements, Witness};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::state::values::{self, ObjectIndex, StoredAttributes};
use crate::value::limits::MOVES;

const REFACTORING_BLOCKS: [&str; 3] = ["moved", "removed", "import"];

struct Foreseen {
    faults: Vec<Fault>,
    has_too_many_moves: bool,
    notices: BTreeSet<String>,
    /// One for each of the root's states.
    outlooks: Vec<Outlook>,
}

impl Loader<'_> {
    pub fn add_outlooks(&self, model: &mut Model) {
        let foreseen: Vec<Foreseen> = model
            .roots
            .par_iter()
            .map(|root| self.foresee(model, root))
            .collect();

        let notices: BTreeSet<&String> = foreseen.iter().flat_map(|found| &found.notices).collect();
        model.notices.extend(notices.into_iter().cloned());

        for (root, found) in model.roots.iter_mut().zip(foreseen) {
            root.faults = found.faults;
            if found.has_too_many_moves && !root.states.is_empty() {
                root.state_not_read = Some(format!(
                    "it has more `moved` and `removed` blocks than the limit of {MOVES}"
                ));
            }
            for (&index, outlook) in root.states.iter().zip(found.outlooks) {
                model.states[index].outlook = outlook;
            }
        }
    }

    fn foresee(&self, model: &Model, root: &Root) -> Foreseen {
        let statements = Statements::of(root);
        let mut modules = root.tree.nodes.iter().map(|node| node.module.blocks());
        let has_blocks = modules.any(|blocks| {
            REFACTORING_BLOCKS
                .iter()
                .any(|name| blocks.at(name).is_some())
        });
        let faults_with = |inputs: &Inputs| {
            if has_blocks {
                statements.faults(&Evaluator::new(root, inputs, self))
            } else {
                Vec::new()
            }
        };

        let files: Vec<&StateFile> = model.states_of(root).collect();
        let mut runs: Vec<Run> = (files.par_iter())
            .map(|file| {
                let inputs = self.inputs_of(root, Some(file));
                let faults = faults_with(&inputs);
                let is_refused = faults.iter().any(|fault| fault.is_certain);
                let outlook = if is_refused {
                    Outlook::default()
                } else {
                    self.outlook_of(&statements, root, file, &inputs)
                };
                Run {
                    file,
                    inputs,
                    faults,
                    outlook,
                }
            })
            .collect();

        let planned = runs.iter_mut().filter(|run| root.plans_from(run.file));
        let (mut faults, mut sides) = (Vec::new(), Vec::new());
        for run in planned {
            faults.append(&mut run.faults);
            sides.extend(run.file.state().map(|state| {
                (
                    state,
                    Evaluator::new(root, &run.inputs, self),
                    &mut run.outlook,
                )
            }));
        }
        if sides.is_empty() && has_blocks {
            faults = faults_with(&self.inputs_of(root, None));
        }
        statements.doubt_what_is_not_shared(sides);

        Foreseen {
            faults: Fault::without_repeats(faults),
            has_too_many_moves: statements.is_cut_short,
            notices: runs
                .iter()
                .flat_map(|run| run.inputs.notices.clone())
                .collect(),
            outlooks: runs.into_iter().map(|run| run.outlook).collect(),
        }
    }

    fn outlook_of(
        &self,
        statements: &Statements,
        root: &Root,
        file: &StateFile,
        inputs: &Inputs,
    ) -> Outlook {
        let Some(state) = file.state() else {
            return Outlook::default();
        };

        let witness = Records {
            loader: self,
            root,
            file,
        };
        let is_paired = self.policy.needs.contains(&Need::Pairing) && root.plans_from(file);
        statements.outlook(
            &Evaluator::new(root, inputs, self),
            state,
            is_paired.then_some(&witness),
        )
    }
}

/// The plan of one state.
struct Run<'a> {
    file: &'a StateFile,
    inputs: Inputs,
    faults: Vec<Fault>,
    outlook: Outlook,
}

/// The bytes of one state, and the history of its root.
struct Records<'a> {
    loader: &'a Loader<'a>,
    root: &'a Root,
    file: &'a StateFile,
}

impl Witness for Records<'_> {
    fn stored_attributes(&self, wanted: &[ObjectIndex]) -> HashMap<ObjectIndex, StoredAttributes> {
        let bytes = self.loader.bytes_again(self.file);
        bytes
            .map(|bytes| values::attributes_of(&bytes, wanted))
            .unwrap_or_default()
    }

    fn successor(&self, module: &Module, gone: &BlockAddress) -> Option<BlockAddress> {
        self.loader.successor(module, self.root.release.tool, gone)
    }
}
