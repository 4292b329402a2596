//! What the planner has learned by trying a plan and judging the result.
//!
//! Entries are only ever added, which is why planning again and again comes to an end. Each is filed
//! under the folder of a root.

use std::collections::BTreeMap;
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
    /// The roots that cannot move to the other tool whole, with such a clause. Their lock entries stay.
    pub keeps_tool: BTreeMap<FilePath, String>,
    /// What the real binary said of the roots that are held because they did not pass `--verify`.
    pub failed_rehearsals: BTreeMap<FilePath, Arc<Verification>>,
}

impl Decisions {
    pub fn count(&self) -> usize {
        self.held.len() + self.capped.len() + self.unmoved.len() + self.keeps_tool.len()
    }
}
