//! Every size past which input is refused, so that a huge or hostile file cannot exhaust memory.
//!
//! `docs/reference.md` lists the limits for users, and must change with them.

const MIB: u64 = 1 << 20;

/// One state.
pub const STATE_BYTES: u64 = 2048 * MIB;

/// One text file: configuration, a lock file, a pipeline, settings and the like.
pub const TEXT_BYTES: u64 = 64 * MIB;

/// States that are read at the same time share this much memory; a larger one is read alone.
pub const STATE_BYTES_IN_FLIGHT: u64 = 256 * MIB;

/// A JSON document, checksum list or signature from a registry or mirror.
pub const RESPONSE_BYTES: u64 = 32 * MIB;

/// The redirects, or the pointers to another address, that are followed for a module.
pub const REDIRECTS: usize = 10;

/// A provider package as it is downloaded.
pub const ZIP_BYTES: u64 = 2048 * MIB;

/// All the files of a provider package, unpacked.
pub const UNPACKED_BYTES: u64 = 8192 * MIB;

/// A provider's schema as it is sent. It is Terraform's own limit.
pub const SCHEMA_BYTES: u64 = 64 * MIB;

/// What a provider prints on one stream while it is asked for its schema.
pub const PROVIDER_OUTPUT_BYTES: u64 = 16 * MIB;

/// An installed provider that every scan compares with its lock entry.
pub const SMALL_PACKAGE_BYTES: u64 = 4 * MIB;

/// A module package as it is downloaded: an archive, or what git fetches.
pub const MODULE_PACKED_BYTES: u64 = 100 * MIB;

/// All the files of a module package, unpacked.
pub const MODULE_UNPACKED_BYTES: u64 = 500 * MIB;

/// The configuration and templates of one module package, which are all that is kept of it.
pub const MODULE_KEPT_BYTES: u64 = 64 * MIB;

/// How many module packages one run fetches. Each may call others, without end.
pub const MODULE_FETCHES: usize = 2000;

/// The number of files in a provider package, a module package or the copy of a root.
pub const PACKAGE_FILES: usize = 100_000;

/// All the files that `--verify` copies for one root, apart from its states.
pub const COPY_BYTES: u64 = 2048 * MIB;

/// The length of a chain of module calls.
pub const MODULE_DEPTH: usize = 100;

/// Nesting in `.tf.json` and pipeline files, and chains of Terragrunt references.
pub const NESTING: usize = 128;

/// One value that is worked out, such as a Terragrunt local or the contents of a generated file.
pub const VALUE_BYTES: usize = 1 << 20;

/// How often the loops that lead to one value may go round in all.
pub const LOOP_ROUNDS: usize = 100_000;

/// The `moved` and `removed` blocks of one root, each counted for every chain of calls that leads to it.
pub const MOVES: usize = 10_000;

/// The declared instances among which new addresses are looked for, in one state.
pub const PAIRED_INSTANCES: usize = 100_000;

/// How often a new block is compared with a stored object, in one state.
pub const COMPARISONS: usize = 1_000_000;

/// The entries that one `fileset()` looks at.
pub const LISTED_FILES: usize = 10_000;

/// The keys of one object whose value is worked out. A larger one is only searched.
pub const OBJECT_KEYS: usize = 1000;

/// How many levels of folders are searched.
pub const FOLDER_DEPTH: usize = 256;

/// The sentence that refuses something for its size.
pub fn too_large(what: &str, limit: u64) -> String {
    format!(
        "it is larger than the limit of {} MiB for {what}",
        limit / MIB
    )
}

/// How many instances of `terraform_remote_state`, and of the modules around them, are looked at in one run of a root.
pub const READERS: usize = 1_000;
