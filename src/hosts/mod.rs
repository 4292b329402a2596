//! What the user's CLI configuration says about the hosts that providers and modules come from.
//!
//! That is their tokens, the addresses of their services, and the mirrors that take their place.
//! Nothing here comes from the scanned code, so all of it is trusted.

mod cli_config;
mod credentials_helper;
mod discovery;
mod setup;

pub use self::cli_config::MethodKind;
pub use self::discovery::{Service, discover};
pub use self::setup::{Setup, Setups};
