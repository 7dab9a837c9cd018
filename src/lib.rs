//! The `wq` program: a Kubernetes operator that runs Kueue, and its command line.
//!
//! The interface is the `K8sClusterAddon` resource and the command line, so [`main`] is the only
//! public item. `docs/architecture.md` gives the order in which these modules may import each other.

mod api;
mod base;
mod capacity;
mod cli;
mod cluster;
mod console;
mod explain;
mod facts;
mod import;
mod inquiry;
mod kueue;
mod limits;
mod object;
mod operator;
mod plan;
mod quota;
mod settings;
mod simulate;
mod state;
#[cfg(test)]
mod testing;
mod usage;
mod view;

pub use cli::main;
