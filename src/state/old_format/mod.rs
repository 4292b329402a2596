//! The formats 1 to 3, which Terraform 0.11 and older wrote.
//!
//! All three are read as Terraform sees them once it has converted the file in memory. Only format 3
//! is ever written out as format 4, since the older ones also differ in how they count a map's keys.

mod convert;
mod entry;
mod layout;
mod model;
mod outputs;

pub use self::convert::convert;
pub use self::model::read;
