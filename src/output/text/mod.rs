//! The report for people: changes, findings, the verdict on each root, and the totals.

mod changes;
mod findings;
mod layout;
mod page;
mod summary;

pub use self::layout::{plan, render};
use self::page::{Page, SHOWN};
pub use self::summary::totals;
