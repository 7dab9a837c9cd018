//! `make bench`: a release build on the sandbox with the real Kueue, each figure beside its baseline.
//! `make bench ONLY="bulk scale"` runs some parts, and `make bench ONLY=soak` the one that is not a default.

#![allow(clippy::panic, clippy::unwrap_used, reason = "a measurement that cannot go on has no result")]
#![allow(clippy::wildcard_imports, reason = "the tests' helpers are written to be used so")]

mod asking;
mod backlog;
mod bulk;
mod console;
mod fleet;
mod import;
mod limits;
mod memory;
mod process;
mod record;
mod replay;
mod scale;
mod soak;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/support/mod.rs"]
mod support;
mod table;

use std::process::ExitCode;

use table::Table;

fn main() -> ExitCode {
    let asked: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let parts = if asked.is_empty() {
        ["bulk", "memory", "scale", "import", "backlog", "asking", "limits", "record", "replay", "console"]
            .map(String::from)
            .to_vec()
    } else {
        asked
    };
    let mut table = Table::default();
    for part in parts {
        match part.as_str() {
            "bulk" => bulk::run(&mut table),
            "memory" => memory::run(&mut table),
            "scale" => scale::run(&mut table),
            "import" => import::run(&mut table),
            "backlog" => backlog::run(&mut table),
            "asking" => asking::run(&mut table),
            "limits" => limits::run(&mut table),
            "record" => record::run(&mut table),
            "replay" => replay::run(&mut table),
            "console" => console::run(&mut table),
            "soak" => soak::run(&mut table),
            other => panic!(
                "there is no part {other}; use bulk, memory, scale, import, backlog, asking, limits, record, replay, console or soak"
            ),
        }
    }
    table.print()
}
