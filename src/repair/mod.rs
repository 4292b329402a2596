//! From findings to changed files: the plan, its description, and carrying it out.
//!
//! Only [`apply`] writes. The diff that is shown and the bytes that are written both come from the
//! same [`Plan`].

mod apply;
mod check;
mod decisions;
mod describe;
mod diagnosis;
mod draft;
mod group;
mod history;
mod holds;
mod merge;
mod module_trials;
pub mod move_pins;
mod order;
mod outcome;
mod pipelines;
mod places;
mod plan;
mod planner;
mod record;
mod rehearsal;
mod removed;
mod restore;
mod round;
mod state_edits;
#[cfg(test)]
mod tests;
mod tool_move;
mod users;
mod writer;

pub use self::apply::apply;
pub use self::describe::{Description, Hunk, describe};
pub use self::diagnosis::Diagnosis;
pub use self::history::{ShownVersion, newest_versions};
pub use self::holds::with_advice;
pub use self::outcome::{Outcome, Written};
pub use self::plan::Plan;
pub use self::planner::{Planned, make_plan};
pub use self::record::remove_litter;
pub use self::restore::Restoration;
pub use self::writer::ApplyOptions;
