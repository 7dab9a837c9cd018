//! A taint that keeps pods out, on a node or on a flavor.

use k8s_openapi::api::core::v1::Toleration;
use serde_json::Value;

use super::json::ValueExt;

/// Those that Kubernetes and the autoscalers set and lift by themselves.
const PASSING: [&str; 5] = [
    "node.kubernetes.io/",
    "node.cloudprovider.kubernetes.io/",
    "node.cilium.io/",
    "karpenter.sh/",
    "ToBeDeletedByClusterAutoscaler",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Taint {
    pub key: String,
    value: String,
    effect: String,
}

impl Taint {
    pub fn read_all(taints: &Value) -> impl Iterator<Item = Self> {
        taints.items().filter(|taint| taint["effect"] != "PreferNoSchedule").map(|taint| {
            let [key, value, effect] = ["key", "value", "effect"].map(|field| taint[field].text().to_owned());
            Self { key, value, effect }
        })
    }

    pub fn is_tolerated_by<'a>(&self, tolerations: impl IntoIterator<Item = &'a Toleration>) -> bool {
        let is_any_or = |wanted: &Option<String>, own: &str| {
            wanted.as_deref().is_none_or(|wanted| wanted.is_empty() || wanted == own)
        };
        tolerations.into_iter().any(|toleration| {
            is_any_or(&toleration.key, &self.key)
                && is_any_or(&toleration.effect, &self.effect)
                && match toleration.operator.as_deref() {
                    None | Some("" | "Equal") => toleration.value.as_deref().unwrap_or_default() == self.value,
                    _ => true,
                }
        })
    }
}

/// Whether a taint with this key tells of a state that passes, and not of what a node is for.
pub fn is_passing(key: &str) -> bool {
    PASSING.iter().any(|prefix| key.starts_with(prefix))
}
