//! Every size past which input is refused. `docs/reference.md` lists them for users.

const MIB: u64 = 1 << 20;

pub const STATE_BYTES: u64 = 2048 * MIB;
/// Configuration, lock files, pipelines, settings and the like.
pub const TEXT_BYTES: u64 = 64 * MIB;
/// States that are read at the same time share this much memory; a larger one is read alone.
pub const STATE_BYTES_IN_FLIGHT: u64 = 256 * MIB;
/// A JSON document, checksum list or signature from a registry or mirror.
pub const RESPONSE_BYTES: u64 = 32 * MIB;
pub const ZIP_BYTES: u64 = 2048 * MIB;
pub const UNPACKED_BYTES: u64 = 8192 * MIB;
pub const PACKAGE_FILES: usize = 100_000;
pub const MODULE_DEPTH: usize = 100;
/// Nesting in `.tf.json` and pipeline files, and chains of Terragrunt references.
pub const NESTING: usize = 128;
pub const FOLDER_DEPTH: usize = 256;

/// The sentence that refuses something for its size.
pub fn too_large(what: &str, limit: u64) -> String {
    format!(
        "it is larger than the limit of {} MiB for {what}",
        limit / MIB
    )
}
