//! Provider, module and resource addresses.
//!
//! Each is parsed once into a type of its own, and prints as Terraform prints it.

mod mapping;
mod provider;
mod resource;

pub use self::mapping::{MapFrom, Mapping};
pub use self::provider::{Provider, ProviderSource, parse_host};
pub use self::resource::{Mode, ModulePath, ResourceAddr};
