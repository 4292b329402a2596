//! Terraform's two version constraint languages.
//!
//! Neither is Cargo's: a bare version is exact, missing numbers are zero, and `~>` lets only the
//! last number that was written grow. `testdata/constraint-cases.tsv` records what the real
//! binaries answer, and a test holds this module to it.

mod module_version;
mod term;
mod term_list;
mod version;

pub use self::module_version::VersionChoice;
pub use self::term_list::{Constraint, clash};
pub use self::version::{Dialect, parse_version};
