//! Sorts the roots into groups that share a file, and says what the migration does for each root.

use std::collections::HashMap;
use std::sync::Arc;

use super::leaving;
use super::members::{self, LeftBlocks};
use super::steps::Steps;
use crate::config::template_provider::Reason;
use crate::model::fix::Fix;
use crate::model::hold::Hold;
use crate::rules::Context;
use crate::value::groups;
use crate::value::path::FilePath;
use crate::value::source::Span;

pub struct RootOutcome {
    /// The fix of its whole group. There is none if nothing can be changed.
    pub fix: Arc<Result<Option<Fix>, Hold>>,
    /// Why it needs the provider even after the fix, if it does.
    pub why_it_stays: Option<Reason>,
    left: Arc<LeftBlocks>,
}

impl RootOutcome {
    /// Why the block with this header is not rewritten, if it is not.
    pub fn why_left(&self, header: &Span) -> Option<&Reason> {
        self.left.reason(header)
    }
}

/// The outcome for each root that has the provider, by its folder.
pub fn work_out(cx: &Context) -> HashMap<FilePath, RootOutcome> {
    let members = members::find(cx);
    let left = Arc::new(LeftBlocks::among(cx, &members));
    let reasons = leaving::why_each_stays(cx, &members, &left);

    let mut outcomes = HashMap::new();
    let indexes = Vec::from_iter(0..members.len());
    for group in groups::tied(&indexes, |index| members[index].files()) {
        let mut steps = Steps::new(cx, &left);
        let added = group.iter().try_for_each(|&index| {
            let member = &members[index];
            let added = steps.add_root(member, reasons[index].is_none());
            added.map_err(|hold| match hold.place {
                Some(_) => hold,
                None => hold.at(&member.root.dir),
            })
        });
        let fix = Arc::new(added.map(|()| steps.finish()));

        for index in group {
            let outcome = RootOutcome {
                fix: Arc::clone(&fix),
                why_it_stays: reasons[index].clone(),
                left: Arc::clone(&left),
            };
            outcomes.insert(members[index].root.dir.clone(), outcome);
        }
    }
    outcomes
}
