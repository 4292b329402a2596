//! What a module's files say, as far as the rules need to know it. Bytes in, spanned facts out.

pub mod backend;
pub mod cloudinit;
pub mod declare;
pub mod file;
pub mod module;
pub mod names;
mod old_calls;
pub mod old_syntax;
pub mod pins;
pub mod pipeline;
pub mod terragrunt;
pub mod unreadable;
