//! State files: parsing them into a model of their addresses, and rewriting them to match a
//! changed model.
//!
//! The model never holds an attribute or output value, and no error quotes the input, so nothing
//! that is built on this module can leak a secret from a state.

mod checks;
pub mod comparison;
mod cursor;
mod damage;
mod dependencies;
pub mod difference;
mod document;
mod entries;
mod examine;
mod flat;
pub mod flaw;
mod framing;
pub mod head;
pub mod identity;
mod json;
pub mod lock_info;
pub mod mend;
mod old_format;
mod outputs;
mod parse;
pub mod provider_ref;
mod raw_entry;
mod repeats;
mod resources;
pub mod rewrite;
mod sensitive;
mod top_level;
mod unflatten;
pub mod values;

pub use self::damage::{Damage, Seal};
pub use self::document::{Content, OtherContent, StateDocument};
pub use self::flat::Attributes;
pub use self::parse::parse;
pub use self::resources::{Instance, Obstacle, ProviderField, ProviderText, Resource, State};
