//! A change with which roots are read on trial, to see what the rules would say then.

use crate::value::addr::{ModuleAddress, PackageAddress};

#[derive(Clone, Copy)]
pub enum Variant<'a> {
    AsWritten,
    /// Each variable of the root module that a source or a version depends on has its default.
    WithDefaults,
    /// Wherever the user's own code calls `from`, it calls the same folder of `to`.
    Replacing {
        from: &'a ModuleAddress,
        to: &'a PackageAddress,
    },
}

impl Variant<'_> {
    /// What the user's own code calls in the place of `written`, if that is something else.
    pub fn replacement(self, written: &ModuleAddress) -> Option<ModuleAddress> {
        match self {
            Self::Replacing { from, to } if from == written => Some(ModuleAddress {
                package: to.clone(),
                subfolder: written.subfolder.clone(),
            }),
            _ => None,
        }
    }
}
