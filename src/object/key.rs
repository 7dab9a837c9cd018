//! What names an object.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::kind::Kind;
use crate::api;
use crate::base::text;

/// Keys sort in the order in which objects are applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key {
    pub kind: Kind,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn cluster(kind: Kind, name: &str) -> Self {
        Self::namespaced(kind, "", name)
    }

    pub fn namespaced(kind: Kind, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.to_owned(), name: name.to_owned() }
    }

    /// `namespace/name`, or the name alone.
    pub fn path(&self) -> String {
        if self.namespace.is_empty() {
            text::name(&self.name)
        } else {
            format!("{}/{}", text::name(&self.namespace), text::name(&self.name))
        }
    }

    /// The command that hands the object to the operator.
    pub fn handover_command(&self) -> String {
        let namespace =
            if self.namespace.is_empty() { String::new() } else { format!(" -n {}", text::name(&self.namespace)) };
        let (resource, name) = (self.kind.resource().plural, text::name(&self.name));
        format!("kubectl label --overwrite{namespace} {resource} {name} {}={}", api::MANAGED_BY, api::NAME)
    }
}

/// As derived, but for the empty namespaces of cluster-wide kinds. With AVX-512, comparing two empty strings is
/// many times slower than comparing two names, and took a third of the time of a long report.
impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        let [own, others] = [self, other].map(|key| (!key.namespace.is_empty()).then_some(&key.namespace));
        (self.kind, own, &self.name).cmp(&(other.kind, others, &other.name))
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.path())
    }
}
