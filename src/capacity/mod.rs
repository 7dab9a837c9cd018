//! The ceiling: how many accelerators a cluster can provision.
//!
//! A [`Fleet`] holds nodes and the things that make nodes. Each node gets exactly one owner, so
//! that none counts twice: a Karpenter pool, else a Cluster API or OpenShift group, else an
//! autoscaler group, else nobody. Each owner gives two bounds, and the ceiling is their sum.
//! [`CapacityHistory`] carries what was seen before over restarts and failed reads.

pub mod accelerator;
pub mod autoscaler;
pub mod devices;
mod fleet;
mod gke;
mod group;
mod history;
mod instance_type;
pub mod karpenter;
mod link;
pub mod machines;
pub mod node;
pub mod on_demand;
mod origin;
mod owner;
mod requirement;
mod survey;
#[cfg(test)]
mod tests;

pub use fleet::Fleet;
pub use group::SourceKind;
pub use history::CapacityHistory;
pub use survey::{Survey, detect_accelerator, survey};
