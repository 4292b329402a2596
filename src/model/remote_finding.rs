//! What a finding carries if its cause lies in a remote module, which the user cannot edit.

use std::sync::Arc;

use super::location::Location;
use super::tree::RemoteCall;
use crate::value::path::FilePath;

#[derive(Clone)]
pub struct InRemoteModule {
    /// The module's own file and line.
    pub location: Location,
    /// The folder that the user's own code calls, from which that file is reached.
    pub called: FilePath,
    /// Each place that calls it.
    pub calls: Vec<CallInRoot>,
    /// False if the user's own code has a part in the cause, as with two constraints that clash.
    pub is_module_alone: bool,
    /// The oldest newer version that clears the module, as the user would write it.
    pub upgrade_to: Option<String>,
}

#[derive(Clone)]
pub struct CallInRoot {
    pub root: FilePath,
    pub call: Arc<RemoteCall>,
    /// Where the call is written. For one in a generated file, that is the `generate` block.
    pub location: Location,
}
