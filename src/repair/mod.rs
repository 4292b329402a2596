//! From findings to changed files: the plan, its description, and carrying it out.
//!
//! Only `apply.rs` writes. The diff that is shown and the bytes that are written both come from the
//! same [`Plan`].

mod apply;
mod check;
mod decisions;
mod describe;
mod diagnosis;
mod draft;
mod holds;
mod merge;
mod move_pins;
mod order;
mod plan;
mod planner;
mod removed;
mod round;
#[cfg(test)]
mod tests;
mod users;

pub use self::apply::{ApplyOptions, Outcome, Written, apply};
pub use self::describe::{Description, Hunk, describe};
pub use self::diagnosis::Diagnosis;
pub use self::holds::with_advice;
pub use self::plan::Plan;
pub use self::planner::{Planned, make_plan};
