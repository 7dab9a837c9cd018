//! What the add-on says about Kueue.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::json;

use super::configuration::Configuration;
use super::version::Version;
use crate::base::{Quantity, json};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Resources {
    pub requests: BTreeMap<&'static str, Quantity>,
    pub limits: BTreeMap<&'static str, Quantity>,
}

/// The Kueue that a plan asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    pub version: Version,
    pub configuration: Configuration,
    pub resources: Resources,
    pub is_highly_available: bool,
    /// Namespaces whose `default` LocalQueue takes unlabelled work.
    pub capturing_namespaces: BTreeSet<String>,
    /// Whether any other namespace may have one, which must not.
    pub may_have_automatic_default: bool,
}

impl Setup {
    /// Changes when Kueue has to restart, and only then.
    pub fn digest(&self) -> String {
        json::digest(&json!([self.version, self.configuration.keys(self.version), self.resources]).to_string())
    }

    pub fn replicas(&self) -> i64 {
        if self.is_highly_available { 2 } else { 1 }
    }
}
