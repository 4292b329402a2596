//! The report for people: changes, findings, the verdict on each root, and the totals.

mod changes;
mod excerpt;
mod findings;
mod holds;
mod layout;
mod page;
mod summary;
mod upgrades;

pub use self::layout::{plan, render};
pub use self::summary::totals;
