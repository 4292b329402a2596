//! What the planner has learned by trying a plan and judging the result.
//!
//! Entries are only ever added, which is why planning again and again comes to an end. Each is filed
//! under the folder of a root.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::removed::RemovedUse;
use crate::model::hold::Hold;
use crate::model::verification::Verification;
use crate::value::path::FilePath;

#[derive(Default)]
pub struct Decisions {
    /// The roots that a plan made worse. Every repair that reaches one is held.
    pub held: BTreeMap<FilePath, Hold>,
    /// The roots that will still use something that a release removed. A repair that needs that
    /// release is held, or no release could run the root.
    pub capped: BTreeMap<FilePath, RemovedUse>,
    /// The roots whose pins `--move-pins` leaves, each with a clause that follows "because".
    pub unmoved: BTreeMap<FilePath, String>,
    /// The same for the provider versions that `--upgrade` names.
    pub not_upgraded: BTreeMap<FilePath, String>,
    /// The roots that cannot move to the other tool whole, with such a clause. Their lock entries stay.
    pub keeps_tool: BTreeMap<FilePath, String>,
    /// What the real binary said of the roots that are held because they did not pass `--verify`.
    pub failed_rehearsals: BTreeMap<FilePath, Arc<Verification>>,
}

/// The folders of the roots whose pins a draft moves.
pub struct Moved {
    pub to_target: BTreeSet<FilePath>,
    /// To the provider versions that `--upgrade` names.
    pub upgraded: BTreeSet<FilePath>,
}

impl Decisions {
    /// Takes back each move of a root, and returns whether it had one.
    pub fn take_back(&mut self, moved: &Moved, dir: &FilePath, reason: &str) -> bool {
        let mut had_a_move = false;
        for (roots, staying) in [
            (&moved.to_target, &mut self.unmoved),
            (&moved.upgraded, &mut self.not_upgraded),
        ] {
            if roots.contains(dir) {
                staying
                    .entry(dir.clone())
                    .or_insert_with(|| reason.to_owned());
                had_a_move = true;
            }
        }
        had_a_move
    }
    pub fn count(&self) -> usize {
        self.held.len()
            + self.capped.len()
            + self.unmoved.len()
            + self.not_upgraded.len()
            + self.keeps_tool.len()
    }
}
