//! From findings to changed files: the plan, its description, and carrying it out.
//!
//! Only `apply.rs` writes. The diff that is shown and the bytes that are written both come from the
//! same [`Plan`].

mod apply;
mod describe;
mod diagnosis;
mod merge;
mod order;
mod plan;
mod planner;
mod round;
#[cfg(test)]
mod tests;

pub use self::apply::{ApplyOptions, Outcome, Written, apply};
pub use self::describe::{Description, Hunk, describe};
pub use self::diagnosis::Diagnosis;
pub use self::plan::Plan;
pub use self::planner::{Planned, make_plan};
