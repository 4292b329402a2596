//! Decides, for the fixes of every rule alike, which are held and why.
//!
//! A fix is held whole. `review.rs` puts the questions in order, and each other file answers one.

mod advice;
mod environments;
mod files;
mod ignored;
mod last_apply;
mod listings;
mod locks;
mod no_change;
pub mod old_code;
mod pins;
mod remote;
mod review;
mod sharing;
pub mod unrehearsed;

pub use self::advice::with_advice;
pub use self::files::{has_other_names, why_not_writable};
pub use self::locks::why_not_locked;
pub use self::review::review;
