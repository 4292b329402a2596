//! The report for people: changes, findings, the verdict on each root, and the totals.

mod changes;
mod excerpt;
mod findings;
mod holds;
mod layout;
mod page;
mod summary;
mod upgrades;
mod verdicts;

pub use self::layout::{plan, render};
pub(super) use self::page::Page;
pub use self::summary::totals;
