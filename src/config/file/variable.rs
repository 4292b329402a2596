//! The `variable` blocks of a file.

use crate::syntax::view::Block;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub has_default: bool,
    /// None where the block does not say, which matters in an override file.
    pub is_sensitive: Option<bool>,
    pub is_nullable: Option<bool>,
    pub is_const: bool,
}

impl Variable {
    pub(super) fn read(block: &Block) -> Self {
        let body = block.body;

        Self {
            name: block.labels[0].to_owned(),
            // Terraform 0.11 also took a default as a block.
            has_default: body.attribute("default").is_some() || body.nested("default").count() > 0,
            is_sensitive: body.flag("sensitive"),
            is_nullable: body.flag("nullable"),
            is_const: body.flag("const") == Some(true),
        }
    }

    /// Lays a block of an override file over this one.
    pub fn merge(&mut self, other: &Self) {
        self.has_default |= other.has_default;
        self.is_sensitive = other.is_sensitive.or(self.is_sensitive);
        self.is_nullable = other.is_nullable.or(self.is_nullable);
        self.is_const |= other.is_const;
    }
}
