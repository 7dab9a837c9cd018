//! A number that stands for a value in memory. It may differ between releases, so it is never stored.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

pub fn of(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
