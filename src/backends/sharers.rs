//! Remembers all the ways in which the roots of one run describe the same state.
//!
//! Two roots may share a state and name different locks for it. A write must hold them all.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::value::memo::locked;
use crate::value::path::FilePath;

pub struct Sharers<T>(Mutex<HashMap<FilePath, Vec<T>>>);

impl<T> Default for Sharers<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + PartialEq> Sharers<T> {
    /// Every store is made before the first state is read, so by then the lists are whole.
    pub fn add(&self, state: FilePath, description: T) {
        let mut states = locked(&self.0);
        let known = states.entry(state).or_default();
        if !known.contains(&description) {
            known.push(description);
        }
    }

    pub fn of(&self, state: &FilePath) -> Vec<T> {
        locked(&self.0).get(state).cloned().unwrap_or_default()
    }
}
