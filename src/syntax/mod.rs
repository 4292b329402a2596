//! Parsers for HCL, in its native and JSON forms, and for YAML.
//!
//! Every node keeps the range of bytes that it came from, so that findings can point at it and
//! fixes can replace it. What the blocks of a configuration mean is left to `config`.

pub mod budget;
pub mod comments;
pub mod conversion;
mod error;
pub mod eval;
pub mod format;
pub mod functions;
pub mod grammar;
mod harmless;
pub mod hcl_1;
pub mod json;
mod large_objects;
pub mod lexical;
pub mod mask;
pub mod native;
mod operators;
mod scope;
pub mod tokens;
mod unification;
mod value;
pub mod view;
pub mod yaml;

pub use self::error::SyntaxError;
pub use self::native::range_of;
