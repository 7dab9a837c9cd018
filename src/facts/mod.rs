//! What is known about a cluster at one moment. Watches, one round of lists and files all fill it.

mod known;
mod lineage;
pub mod meter;

pub use known::{Facts, Namespace};
pub use lineage::{DEEPEST, Lineage, Piece};
