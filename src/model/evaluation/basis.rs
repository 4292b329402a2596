//! What a value rests on, besides the configuration itself.

use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Basis {
    /// A variable of the root to which a run may give another value, as with `-var-file`.
    pub guessed: Option<Arc<str>>,
    /// Whether it comes from the environment or from the contents of a file, and so must not be shown.
    pub is_private: bool,
}

impl Basis {
    pub fn add(&mut self, other: &Self) {
        if self.guessed.is_none() {
            self.guessed.clone_from(&other.guessed);
        }
        self.is_private |= other.is_private;
    }

    pub fn is_certain(&self) -> bool {
        self.guessed.is_none()
    }
}

pub struct Based<T> {
    pub value: T,
    pub basis: Basis,
}
