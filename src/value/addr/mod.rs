//! Provider, module and resource addresses.
//!
//! Each is parsed once into a type of its own, and prints as Terraform prints it.

mod endpoint;
mod git_source;
mod hosted_source;
mod instance;
mod mapping;
mod module_address;
mod provider;
mod registry_module;
mod remote_source;
mod resource;
mod shorthand;
mod source_name;
pub mod steps;

pub use self::endpoint::Endpoint;
pub use self::git_source::GitSource;
pub use self::hosted_source::{HostedSource, Hosting};
pub use self::instance::{CallInstance, InstanceAddr, InstanceKey, ModuleInstance};
pub use self::mapping::{MapFrom, Mapping};
pub use self::module_address::{ModuleAddress, PackageAddress};
pub use self::provider::{Provider, ProviderSource, parse_host};
pub use self::registry_module::RegistryModule;
pub use self::remote_source::{PackageSource, RemoteSource};
pub use self::resource::{Mode, ModulePath, ResourceAddr};
pub use self::source_name::SourceName;
