//! Secrets that stand in an address.

use ring::rand::{self, SystemRandom};

/// 128 random bits in hexadecimal. `None` if the system has no randomness to give.
pub fn new() -> Option<String> {
    Some(format!("{:032x}", u128::from_be_bytes(rand::generate(&SystemRandom::new()).ok()?.expose())))
}
