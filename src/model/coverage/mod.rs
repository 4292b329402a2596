//! Compares one lock entry with what the sources of its provider show. The result says which
//! platforms the entry works on, and which hashes a repair may add to it.
//!
//! A lock file exists to catch a package that has changed, and a hash that is added wrongly defeats
//! it. So these rules always hold:
//!
//! - Nothing is added to an entry as long as any source contradicts it (`mismatches`).
//! - A hash is added only from a source that shares a hash with the entry, or for a zip that such a
//!   source signed. An entry with no hashes accepts any source (`additions`).
//! - The plugin cache and `.terraform` can confirm a hash, but never supply or dispute one.
//! - A source that could not be asked proves nothing.

mod additions;
mod assess;
mod entry_evidence;
mod mismatches;
mod outcome;
mod platforms;

pub use self::assess::assess;
pub use self::outcome::{EntryCoverage, PlatformCoverage, ZhStatus};
