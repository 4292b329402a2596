//! Rules about what the real binary said under `--verify`.

pub mod same_cause;
pub mod verify_failed;
pub mod verify_incomplete;
pub mod verify_plan_changes;
