//! The record of runs. A *run* is one stretch in which a Workload holds one amount of quota.
//!
//! ```text
//! transitions ─► Observer ─► Ledger ─► totals by day, and parts of single runs
//! ```
//!
//! Every copy of the operator has an [`Observer`], so one that takes over has seen what its predecessor had yet to
//! write. Only the [`Ledger`] decides what counts, and it is written in one piece. The other files are filled from
//! it by the number of each run, so filing twice does no harm. `docs/record.md` has the format.

mod experience;
mod gap;
pub mod history_file;
pub mod joined;
mod ledger;
mod observer;
mod run;
pub mod stored;
mod tally;
#[cfg(test)]
mod tests;
mod totals;
pub mod transition;

pub use experience::{Experience, Lengths, Traits};
pub use gap::{Gap, GapReason};
pub use ledger::Ledger;
pub use observer::Observer;
pub use run::{Origin, Outcome, Run};
pub use tally::{Grouping, Tally};
pub use totals::{Amounts, DAYS_KEPT, Totals};
