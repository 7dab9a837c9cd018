//! The reports in words, as the command line and the console both say them.

pub mod limits;
pub mod queue;
pub mod replay;
pub mod start;
pub mod verdict;

pub use verdict::Tone;

use crate::base::Bound;

pub fn range(least: Bound, most: Bound) -> String {
    if least == most { most.to_string() } else { format!("{least} to {most}") }
}
