//! Shared by the unit tests.

use proptest::test_runner::{Config, RngSeed};

pub fn seeded() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() }
}
