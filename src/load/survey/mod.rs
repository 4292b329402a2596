//! What can be told of how folders depend on each other without parsing them.
//!
//! `examine` finds what each folder may use. From that, `affected` finds the folders that a change
//! can reach. Where there is a doubt, one folder is taken to depend on another.

mod affected;
mod direct;
mod examine;
mod uses;

pub use self::affected::Affected;
