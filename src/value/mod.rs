//! Plain values that every other layer uses: addresses, versions, hashes, edits and places in
//! files.
//!
//! Nothing here touches the disk or the network, or imports from another layer.

pub mod addr;
pub mod constraint;
pub mod edit;
pub mod groups;
pub mod hash;
pub mod limits;
pub mod memo;
pub mod package;
pub mod parallel;
pub mod path;
pub mod platform;
pub mod release;
pub mod shell;
pub mod source;
pub mod wanted;
pub mod words;

/// The configuration of every property test, with a fixed seed so that runs repeat.
/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override it for a longer search.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};

    let mut config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(13);
    }
    config
}
