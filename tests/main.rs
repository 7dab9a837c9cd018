//! The tests that run `wq`. Most start a cluster of their own; see `tests/sandbox`.

#![allow(clippy::panic, clippy::unwrap_used, reason = "a helper that cannot go on fails its test")]

mod access;
mod admission;
mod adoption;
mod agreement;
mod architecture;
mod ceiling;
mod chart;
mod claims;
mod cluster_files;
mod cohorts;
mod connection;
mod crashes;
mod drift;
mod elastic;
mod escaping;
mod existing;
mod explicit;
mod files;
mod fit;
mod flavors;
mod gitops;
mod import;
mod install;
mod interface;
mod kinds;
mod leadership;
mod models;
mod monitoring;
mod multikueue;
mod outage;
mod refusals;
mod releases;
mod removal;
mod retries;
mod sharing;
mod stored;
mod support;
mod takeover;
mod tenants;
mod transformations;
mod uninstall;
mod verdicts;
mod why;
mod wide;
