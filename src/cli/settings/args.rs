//! The arguments that decide what is loaded and how it is judged.

use std::path::PathBuf;

use crate::cli::arguments::{
    CheckArgs, LookupArgs, ReportArgs, RunArgs, StateArgs, VerifyArgs, WriteArgs,
};

/// `scan`, `plan` and `fix` have all of these. `digest` fills in defaults for those that it lacks.
#[derive(Clone, Copy)]
pub struct SettingsArgs<'a> {
    pub inputs: &'a [PathBuf],
    pub check: &'a CheckArgs,
    pub verify: &'a VerifyArgs,
    pub report: Option<&'a ReportArgs>,
    pub lookup: &'a LookupArgs,
    pub state: &'a StateArgs,
    pub write: &'a WriteArgs,
}

impl<'a> From<&'a RunArgs> for SettingsArgs<'a> {
    fn from(arguments: &'a RunArgs) -> Self {
        let RunArgs {
            inputs,
            check,
            verify,
            report,
            lookup,
            state,
            write,
        } = arguments;
        Self {
            inputs,
            check,
            verify,
            report: Some(report),
            lookup,
            state,
            write,
        }
    }
}
