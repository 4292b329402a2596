//! Finds the places where a file uses a feature about which the releases differ.
//!
//! Every such use is listed, whatever the target. `known::features` says which release changed
//! what, and the rules put the two together.

mod calls;
mod counted;
mod destroy;
mod expressions;
mod feature_use;
mod find;
mod forms;
mod generation;
mod old_blocks;
mod references;
mod rewrite;
mod schema;
mod short_circuit;
mod template_call;
mod traversals;

pub use self::counted::CountedResources;
pub use self::feature_use::{Evaluation, FeatureUse};
pub use self::find::{in_configuration, in_template, in_test};
pub use self::generation::has_0_12_syntax;
pub use self::old_blocks::accepts_map;
pub use self::short_circuit::MAY_BE_NULL;
pub use self::template_call::{TemplateBase, TemplateCall};
