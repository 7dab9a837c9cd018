//! `make bench`: a release build on the sandbox with the real Kueue, each figure beside its baseline.
//! `make bench ONLY="bulk scale"` runs some parts, and `make bench ONLY=soak` the one that is not a default.

#![allow(clippy::panic, clippy::unwrap_used, reason = "a measurement that cannot go on has no result")]
#![allow(clippy::wildcard_imports, reason = "the tests' helpers are written to be used so")]

mod asking;
mod backlog;
mod bulk;
mod burst;
mod console;
mod fleet;
mod import;
mod memory;
mod process;
mod record;
mod replay;
mod scale;
mod soak;
mod submitting;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/support/mod.rs"]
mod support;
mod table;

use std::process::ExitCode;

use table::Table;

type Part = (&'static str, fn(&mut Table));

const PARTS: [Part; 11] = [
    ("bulk", bulk::run),
    ("scale", scale::run),
    ("burst", burst::run),
    ("submitting", submitting::run),
    ("memory", memory::run),
    ("import", import::run),
    ("backlog", backlog::run),
    ("record", record::run),
    ("replay", replay::run),
    ("console", console::run),
    ("soak", soak::run),
];

fn main() -> ExitCode {
    let asked: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names = PARTS.map(|(name, _)| name);
    if let Some(unknown) = asked.iter().find(|asked| !names.contains(&asked.as_str())) {
        panic!("there is no part {unknown}; use some of: {}", names.join(" "));
    }
    let mut table = Table::default();
    for (name, run) in PARTS {
        if asked.iter().any(|asked| asked == name) || asked.is_empty() && name != "soak" {
            run(&mut table);
        }
    }
    table.print()
}
