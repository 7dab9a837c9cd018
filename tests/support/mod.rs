//! What the tests share: a cluster to work on, objects to put into it, and ways to wait.

mod addon;
mod answers;
mod api;
mod checks;
mod cluster;
mod console;
mod failure;
mod files;
mod import;
mod inventory;
mod kinds;
mod objects;
mod output;
mod record;
mod rights;
mod work;

use std::time::{Duration, Instant};

pub use addon::refuse;
pub use cluster::*;
pub use console::*;
pub use files::*;
pub use import::*;
pub use kinds::*;
pub use objects::*;
pub use output::*;
pub use proptest::prelude::{Strategy, prop, prop_oneof};
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
pub use record::*;
pub use rights::*;
pub use sandbox::{Neighbour, Program, Signal, Tools, node};
pub use serde_json::{Value, json};
pub use work::*;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_mins(2);
const POLL: Duration = Duration::from_millis(150);

pub fn becomes_true(mut holds: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !holds() {
        if started.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(POLL.max(started.elapsed() / 30));
    }
    true
}

#[track_caller]
pub fn eventually(what: &str, holds: impl FnMut() -> bool) {
    assert!(becomes_true(holds), "gave up waiting until {what}");
}

#[track_caller]
pub fn throughout(seconds: u64, what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    loop {
        assert!(holds(), "it stopped being true that {what}");
        if started.elapsed().as_secs() >= seconds {
            return;
        }
        std::thread::sleep(2 * POLL);
    }
}

/// The same values on every run.
pub fn samples<S: Strategy>(seed: u64, count: usize, strategy: &S) -> Vec<S::Value> {
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(seed), ..Config::default() });
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

pub trait ValueExt {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    /// One text field of each item.
    fn each(&self, field: &str) -> Vec<&str> {
        self.items().iter().map(|item| item[field].text()).collect()
    }
    /// Of a status, the condition of this type.
    fn condition(&self, type_: &str) -> &Value;
}

impl ValueExt for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn condition(&self, type_: &str) -> &Value {
        self["conditions"].items().iter().find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
