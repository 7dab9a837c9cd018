//! The state: one versioned, gzipped ConfigMap in the operator's namespace.
//!
//! An operator stops repairing when it meets a newer format, and a rollback must work. So only add
//! fields, with defaults. Anything else needs a store of another name.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::decisions::Decisions;
use crate::base::versioned::{self, DecodeError};
use crate::capacity::CapacityHistory;

pub const CONFIG_MAP: &str = "workload-queueing-state";
pub const FILE: &str = "state.json.gz";
const FORMAT: u64 = 1;
/// What a ConfigMap holds.
const MOST_STORED_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    #[serde(flatten)]
    pub decisions: Decisions,
    /// Only a cache: without it the ceiling is less steady, and nothing else changes.
    #[serde(default)]
    pub capacity: Histories,
}

/// By resource, and by resource and node labels for a flavor.
pub type Histories = BTreeMap<String, CapacityHistory>;

impl State {
    pub fn encode(&self) -> Vec<u8> {
        versioned::encode(FORMAT, self)
    }

    pub fn fits(&self) -> bool {
        // Half leaves room for what gzip adds to text that it cannot shrink.
        let json = versioned::json(FORMAT, self);
        json.len() <= MOST_STORED_BYTES / 2 || versioned::gzip(&json).len() <= MOST_STORED_BYTES
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        versioned::decode(FORMAT, bytes)
    }
}
