//! What the backends that are reached by plain HTTP calls have in common.
//!
//! Each implements [`StateObject`], which has the requests for one state. [`RestStore`] makes them in
//! the safe order, and decides what a failure means.

mod store;

pub use self::store::{NewState, Opened, RestStore, StateObject, Surroundings, force_unlock};
