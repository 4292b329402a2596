//! How long a server is waited for.
//!
//! Each limit is a multiple of `TF_REGISTRY_CLIENT_TIMEOUT`, so that one setting suits them all to
//! a slow network. `docs/reference.md` lists them for users, and must change with them.

use std::env;
use std::time::Duration;

/// For a connection, or for the next bytes of a registry's document. It is Terraform's own limit.
pub fn answer() -> Duration {
    let seconds = number_from_env("TF_REGISTRY_CLIENT_TIMEOUT", 10);
    Duration::from_secs(seconds.clamp(1, 3600))
}

/// For the next bytes of a module, which a server may have to pack first.
pub fn module_silence() -> Duration {
    answer() * 3
}

/// For the whole of a module or of a document.
pub fn whole_transfer() -> Duration {
    answer() * 30
}

/// For the next bytes of a provider's zip. A proxy may fetch and scan all of it before it sends any.
pub fn provider_silence() -> Duration {
    answer() * 30
}

/// For a provider's program to start and give its schema. Terraform waits as long for the start.
pub fn provider_schema() -> Duration {
    answer() * 6
}

/// For the next bytes from the service that keeps a state.
pub fn state_silence() -> Duration {
    answer() * 3
}

/// For a state to be sent. A slower upload is taken for a dead connection.
pub fn upload(bytes: u64) -> Duration {
    const SLOWEST_BYTES_A_SECOND: u64 = 100_000;

    Duration::from_secs(bytes / SLOWEST_BYTES_A_SECOND)
}

/// For all the pauses that a server asks of one request.
pub fn all_waits() -> Duration {
    answer() * 30
}

/// For a program that is asked a question: a credentials helper, `az`, or `git` in a repository on this machine.
pub fn program() -> Duration {
    answer() * 6
}

/// How often a request to a registry that failed is sent again.
pub fn retries() -> u32 {
    number_from_env("TF_REGISTRY_DISCOVERY_RETRY", 1)
        .try_into()
        .unwrap_or(u32::MAX)
}

fn number_from_env(name: &str, default: u64) -> u64 {
    env::var(name)
        .ok()
        .and_then(|text| text.parse().ok())
        .unwrap_or(default)
}
