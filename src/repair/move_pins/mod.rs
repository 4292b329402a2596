//! `--move-pins`: chooses the roots that go to the target or to a provider's version, and rewrites their pins.
//!
//! The new pins are the first thing in a plan. The edits that the old ones held then follow as in
//! any plan, and the check of the result sends back each root that would not work on the target.

pub mod arrivals;
mod choose;
mod constraints;
mod edits;
mod fitness;
mod notices;
pub mod providers;
mod reasons;
mod style;

pub use self::choose::{PinMove, choose};
pub use self::edits::{PinEdit, pins_in_the_way};
pub use self::fitness::{obstacle, would_all_stay};
pub use self::notices::notices;
pub use self::reasons::explain;
