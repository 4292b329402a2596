//! Lists what one expression refers to and what it calls.

use std::ops::Range;

use hcl::edit::expr::FuncCall;

use crate::config::walk::{FoundReference, Observer, Place, walk_value};
use crate::syntax::view::Expr;

#[derive(Default)]
pub struct Dependencies {
    /// In the order in which they are written.
    pub references: Vec<FreeReference>,
    /// The names of the functions that are called.
    pub calls: Vec<String>,
}

pub struct FreeReference {
    /// Such as `["var", "a"]`. It is never empty.
    pub names: Vec<String>,
    /// The reference up to its first index, which may be a literal that must not be shown. In JSON
    /// it is the whole string.
    pub range: Range<usize>,
}

impl Dependencies {
    pub fn of(value: Expr) -> Self {
        let mut found = Self::default();
        walk_value(value, &mut found);
        found
    }

    pub fn is_empty(&self) -> bool {
        self.references.is_empty() && self.calls.is_empty()
    }
}

impl FreeReference {
    pub fn starts_with(&self, names: &[&str]) -> bool {
        self.names.iter().take(names.len()).eq(names)
    }
}

impl Observer for Dependencies {
    fn reference(&mut self, found: &FoundReference, place: &Place) {
        self.references.push(FreeReference {
            names: found.names.iter().map(|name| name.to_string()).collect(),
            range: place.range_in_file(found.range_of_names(found.names_before_index())),
        });
    }

    fn call(&mut self, call: &FuncCall, _: Range<usize>, _: &Place) {
        self.calls.push(call.name.name.as_str().to_owned());
    }
}
