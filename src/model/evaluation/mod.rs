//! Works out the values of one root's configuration as a plan would, as far as no provider is needed.
//!
//! An [`Evaluator`] lasts for one set of [`Inputs`]. Its values may be secrets, so they are compared or
//! counted and then dropped. Each answer comes with its [`Basis`].

mod basis;
mod declared;
mod evaluator;
mod expansion;
mod files;
mod inputs;
mod scope;

pub use self::basis::{Based, Basis};
pub use self::declared::{Absence, Lack, Presence};
pub use self::evaluator::{Evaluator, Frame};
pub use self::files::Disk;
pub use self::inputs::{Given, Inputs};
