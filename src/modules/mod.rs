//! Finds the folder of a called module.

pub mod manifest;

pub fn local_source(call: &crate::config::file::ModuleCall) -> Option<String> {
    let source = call.source.as_ref()?.replace('\\', "/");
    (source.starts_with("./") || source.starts_with("../")).then_some(source)
}
