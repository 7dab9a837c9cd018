//! What the parts of a running copy stand on.

mod context;
mod health;
mod leader;
mod metrics;
mod pace;
mod writer;

pub use context::{Config, Context};
pub use health::Health;
pub use leader::{Election, RecordedUntil, Tenure};
pub use metrics::Metrics;
pub use pace::{Pace, compute};
pub use writer::{Writer, each, ignore_missing};
