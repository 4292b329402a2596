//! The blocks of the archived `template` provider, and the edits that do without them.
//!
//! The rendered text often is a server's user data, where one other byte forces a replacement. So a
//! block is rewritten only in the forms that are known to render the same. Any other is left, and a
//! [`Reason`] says why.

mod block;
mod declarations;
mod local_value;
mod placeholders;
mod references;
mod rendering;
mod rewrite;

pub use self::block::{Form, TemplateBlock, local_names, survey};
pub use self::declarations::{can_remove_declarations, declaring_files, remove_declarations};
pub use self::local_value::Unmarked;
pub use self::placeholders::Reason;
pub use self::rendering::{Template, template_paths};
pub use self::rewrite::{Rewrite, edits};
