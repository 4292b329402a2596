//! What can be told of how folders depend on each other without parsing them.
//!
//! `examine` finds what each folder may use. From that, `affected` finds the folders that a change
//! can reach, and `parts` cuts a very large input into parts that share nothing. Where there is a
//! doubt, one folder is taken to depend on another.

mod affected;
mod direct;
mod examine;
mod parts;
mod uses;

pub use self::affected::Affected;
pub use self::parts::Part;
