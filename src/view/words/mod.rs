//! The reports in words, as the command line and the console both say them.

pub mod limits;
pub mod queue;
pub mod replay;
pub mod start;
pub mod verdict;

pub use verdict::Tone;

use crate::base::{Bound, text};

pub fn range(least: Bound, most: Bound) -> String {
    if least == most { most.to_string() } else { format!("{least} to {most}") }
}

/// What a plan has, such as "2 warnings" and "1 change", without what it has none of.
pub fn plan_counts(refusals: usize, warnings: usize, changes: usize) -> Vec<String> {
    let counts = [(refusals, "refusal"), (warnings, "warning"), (changes, "change")];
    counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| text::count(count, noun)).collect()
}
