//! Providers' schemas, and what in a module or a state does not fit one.
//!
//! A schema shows names and shapes. It shows no default and no behaviour, so what fits one is only *accepted*.

mod bodies;
mod conformance;
mod early_values;
mod in_root;
mod misfit;
mod provider_schema;
mod references;
mod stored;
mod types;
mod values;

pub use self::in_root::{Checked, Lack, Upgrading, VersionsInRoot};
pub use self::misfit::{Certainty, Conformance, Misfit, MisfitKind, Subject};
pub use self::provider_schema::ProviderSchema;
pub use self::stored::{
    StoredKind, StoredMisfit, UnreadableValues, stored_misfits, unreadable_values,
};
pub use self::types::{Field, Form, ResourceType, Role, Shapes, Type, TypeId};
