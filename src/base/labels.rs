//! An object's labels, and conditions on them.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::SelectorExt;
use serde_json::Value;

use super::json::ValueExt;
use super::recent::Recent;

/// The API server gives every namespace this label.
pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

pub const HOSTNAME: &str = "kubernetes.io/hostname";
const SEPARATOR: char = '\0';

static SHARED: Recent<str> = Recent::new();

/// As text, because thousands of Nodes are kept in memory. Those of one group differ only in their hostname, and share the rest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    shared: Arc<str>,
    hostname: Option<Box<str>>,
}

impl Labels {
    pub fn get(&self, key: &str) -> Option<&str> {
        if key == HOSTNAME {
            return self.hostname.as_deref();
        }
        self.iter().find_map(|(name, value)| (name == key).then_some(value))
    }

    /// The value of the first of these keys that is present.
    pub fn first(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let shared = self.shared.split(SEPARATOR).filter_map(|pair| pair.split_once('='));
        shared.chain(self.hostname.as_deref().map(|name| (HOSTNAME, name)))
    }

    pub fn contains_all(&self, wanted: &BTreeMap<String, String>) -> bool {
        wanted.iter().all(|(key, value)| self.get(key) == Some(value))
    }
}

impl<T: AsRef<str>> FromIterator<(T, T)> for Labels {
    fn from_iter<I: IntoIterator<Item = (T, T)>>(labels: I) -> Self {
        let (mut shared, mut hostname) = (String::new(), None);
        for (key, value) in labels {
            if key.as_ref() == HOSTNAME && hostname.is_none() {
                hostname = Some(value.as_ref().into());
            } else {
                shared.extend([key.as_ref(), "=", value.as_ref()]);
                shared.push(SEPARATOR);
            }
        }
        Self { shared: SHARED.share(shared), hostname }
    }
}

/// Whether the labels match. An invalid selector matches nothing.
pub fn selects(selector: &LabelSelector, labels: &BTreeMap<String, String>) -> bool {
    kube::core::Selector::try_from(selector.clone()).is_ok_and(|selector| selector.matches(labels))
}

/// A condition on one label of a node, as in a pod's affinity or a NodePool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    In(Vec<String>),
    NotIn(Vec<String>),
    Exists,
    DoesNotExist,
    AtLeast(i64),
    AtMost(i64),
}

impl Test {
    /// From its `operator` and `values`; `None` if those are not understood.
    pub fn read(written: &Value) -> Option<Self> {
        let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let values: Vec<String> = written["values"].items().map(as_text).collect();
        let number = values.first().and_then(|value| value.parse::<i64>().ok());
        Some(match written["operator"].text() {
            "In" => Self::In(values),
            "NotIn" => Self::NotIn(values),
            "Exists" => Self::Exists,
            "DoesNotExist" => Self::DoesNotExist,
            "Gt" => Self::AtLeast(number?.saturating_add(1)),
            "Gte" => Self::AtLeast(number?),
            "Lt" => Self::AtMost(number?.saturating_sub(1)),
            "Lte" => Self::AtMost(number?),
            _ => return None,
        })
    }

    /// Whether a node whose label has this value, or that lacks the label, passes.
    pub fn admits(&self, label: Option<&str>) -> bool {
        let is_among = |values: &[String]| label.is_some_and(|label| values.iter().any(|value| value == label));
        let number = || label.and_then(|label| label.parse::<i64>().ok());
        match self {
            Self::In(values) => is_among(values),
            Self::NotIn(values) => !is_among(values),
            Self::Exists => label.is_some(),
            Self::DoesNotExist => label.is_none(),
            Self::AtLeast(least) => number().is_some_and(|number| number >= *least),
            Self::AtMost(most) => number().is_some_and(|number| number <= *most),
        }
    }
}
