//! Texts that a parser must survive: a few seeded ones in a test, and as many as time allows under `make fuzz`.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::seeded;

/// What parsers trip over.
#[rustfmt::skip]
const TOKENS: [&str; 36] = [
    "", "\n", "\r", "\t", " ", "  ", ": ", "- ", "? ", "[", "]", "{", "}", ",", "\"", "'", "&a ", "*a", "<<: ", "!!binary ",
    "|\n", "\n---\n", "#", "~", ".inf", ".nan", "-", ".", "e", "Ei", "0x", "\u{feff}", "\u{202e}é", "18446744073709551616",
    "1e999", "\\u0000",
];

/// `make fuzz` finds the tests that call this by their names, which end in `survives_any_text`.
pub fn for_any_text(samples: &'static [&'static str], check: fn(&[u8])) {
    if cfg!(fuzzing) {
        sandbox::fuzz(samples, &TOKENS, check).unwrap();
    }
    let passes = |bytes: Vec<u8>| {
        check(&bytes);
        Ok(())
    };
    TestRunner::new(seeded()).run(&mangled(samples), passes).unwrap();
}

/// One of the samples, with a few stretches replaced by tokens or bytes.
fn mangled(samples: &'static [&'static str]) -> impl Strategy<Value = Vec<u8>> {
    let filler =
        prop_oneof![4 => select(&TOKENS[..]).prop_map(|token| token.as_bytes().to_vec()), 1 => vec(any::<u8>(), 1..3)];
    (select(samples), vec((any::<Index>(), 0usize..8, filler), 1..5)).prop_map(|(sample, edits)| {
        let mut bytes = sample.as_bytes().to_vec();
        for (place, length, filler) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..(start + length).min(bytes.len()), filler);
        }
        bytes
    })
}
