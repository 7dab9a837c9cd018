//! The simulator: against Kueue itself, in `wq replay`, and behind the estimates.

pub mod agreement;
mod estimates;
mod replay;
mod scenario;
