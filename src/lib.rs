//! The `wq` program: a Kubernetes operator that runs Kueue, and its command line.
//!
//! The interface is the `K8sClusterAddon` resource and the command line, so [`main`] is the only
//! public item. Imports point one way, from the first of these lines to the last:
//!
//! 1. `cli`, `operator`
//! 2. `cluster`, which reads the facts
//! 3. `plan` and `explain`, which are pure
//! 4. `lineage`, `facts`, `capacity`, `kueue`, `object`
//! 5. `api`, and the helpers

mod api;
mod backoff;
mod capacity;
mod cli;
mod cluster;
mod explain;
mod facts;
mod json;
mod kueue;
mod labels;
mod lineage;
mod object;
mod operator;
mod plan;
#[cfg(test)]
mod testing;
mod text;
mod yaml;

pub use cli::main;
