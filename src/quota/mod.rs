//! Quota arithmetic as Kueue does it.
//!
//! A [`Tree`] has ClusterQueues as leaves and cohorts above them. Each node has a [`Quota`] for some
//! [`Account`]s. What is in use is kept apart, in a [`Usage`], so one tree serves any number of them.

mod account;
mod cut;
mod demand;
mod fit;
#[cfg(test)]
mod tests;
mod tree;

pub use account::{Account, GENERAL_RESOURCES, PODS, Quota, no_limit};
pub use cut::{Cut, Portion, Supply};
pub use demand::{Amounts, Demand, PodSet, TopologyRequest};
pub use fit::{Misfit, Shortage, flavor_name};
pub use tree::{Balance, Group, Member, NodeId, Tree, Usage};
