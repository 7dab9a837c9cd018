//! Running recorded work against another spec.

mod change;
mod proposal;
mod report;
mod runs;

pub use proposal::Proposal;
pub use report::{Change, Comparison, QueueOutcome, ReplayReport, Side};
pub use runs::Runs;
