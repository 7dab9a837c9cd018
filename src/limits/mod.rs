//! What keeps work out of Kueue's line on purpose, or ends it. These are pure decisions, which the operator only carries out.
//!
//! Work is judged as it is [submitted](entry). Its Workload then passes the [gate], unless a [bar](bars) keeps it
//! out, and runs until its [deadline](run_time).

pub mod bars;
pub mod budget;
pub mod caps;
pub mod door;
pub mod entry;
pub mod gate;
pub mod growth;
pub mod run_time;
#[cfg(test)]
mod tests;
