//! The fields of Kueue's queue objects in each release, as `OpenAPI` schemas. A test holds them to the releases' CRDs.

use serde_json::{Value, json};

use super::version::Version;
use crate::base::json::ValueExt;
use crate::object::Kind;

/// A ClusterQueue's field, and the feature gate without which Kueue passes it over.
pub const CONCURRENT_ADMISSION: &str = "concurrentAdmissionPolicy";
pub const CONCURRENT_ADMISSION_GATE: &str = "ConcurrentAdmission";

fn object(properties: Value) -> Value {
    [("type", json!("object")), ("properties", properties)].into_iter().collect()
}

fn list(items: Value) -> Value {
    [("type", json!("array")), ("items", items)].into_iter().collect()
}

fn choice(choices: &[&str]) -> Value {
    json!({"type": "string", "enum": choices})
}

/// All of an object but its type, metadata and status.
pub fn of(kind: Kind, version: Version) -> Value {
    let text = json!({"type": "string"});
    let integer = json!({"type": "integer"});
    let quantity = json!({});
    let labels = json!({"type": "object", "additionalProperties": text});
    let quota = json!({"name": text, "nominalQuota": quantity, "borrowingLimit": quantity, "lendingLimit": quantity});
    let flavors = list(object(json!({"name": text, "resources": list(object(quota))})));
    let groups = list(object(json!({"coveredResources": list(text.clone()), "flavors": flavors})));
    let fair_sharing = object(json!({"weight": quantity}));
    let stop_policy = choice(&["None", "Hold", "HoldAndDrain"]);
    let spec = match kind {
        Kind::ClusterQueue => {
            let term = object(json!({"key": text, "operator": text, "values": list(text.clone())}));
            let mut spec = admission_policies(&text, version);
            spec.merge(json!({
                "cohortName": text,
                "fairSharing": fair_sharing,
                "namespaceSelector": object(json!({"matchLabels": labels, "matchExpressions": list(term)})),
                "resourceGroups": groups,
                "stopPolicy": stop_policy,
            }));
            spec
        }
        Kind::Cohort => json!({"fairSharing": fair_sharing, "parentName": text, "resourceGroups": groups}),
        Kind::LocalQueue => json!({"clusterQueue": text, "fairSharing": fair_sharing, "stopPolicy": stop_policy}),
        Kind::ResourceFlavor => json!({
            "nodeLabels": labels,
            "nodeTaints": list(object(json!({"effect": text, "key": text, "timeAdded": text, "value": text}))),
            "tolerations": list(object(json!({"effect": text, "key": text, "operator": text, "tolerationSeconds": integer, "value": text}))),
            "topologyName": text,
        }),
        Kind::Topology => json!({"levels": list(object(json!({"nodeLabel": text})))}),
        _ => return object(json!({"description": text, "value": integer})),
    };
    object(json!({"spec": object(spec)}))
}

fn admission_policies(text: &Value, version: Version) -> Value {
    let checks = list(object(json!({"name": text, "onFlavors": list(text.clone())})));
    let search = choice(&["MayStopSearch", "TryNextFlavor"]);
    let migration = object(json!({
        "mode": choice(&["TryPreferredFlavors", "RetainFirstAdmission"]),
        "constraints": object(json!({"lastAcceptableFlavorName": text})),
    }));
    let mut policies = json!({
        "admissionChecksStrategy": object(json!({"admissionChecks": checks})),
        "admissionScope": object(json!({"admissionMode": choice(&["UsageBasedAdmissionFairSharing", "NoAdmissionFairSharing"])})),
        "flavorFungibility": object(json!({
            "preference": choice(&["BorrowingOverPreemption", "PreemptionOverBorrowing"]),
            "whenCanBorrow": search,
            "whenCanPreempt": search,
        })),
        "preemption": object(json!({
            "borrowWithinCohort": object(json!({"maxPriorityThreshold": {"type": "integer"}, "policy": choice(&["Never", "LowerPriority"])})),
            "reclaimWithinCohort": choice(&["Never", "LowerPriority", "Any"]),
            "withinClusterQueue": choice(&["Never", "LowerPriority", "LowerOrNewerEqualPriority"]),
        })),
        "queueingStrategy": choice(&["StrictFIFO", "BestEffortFIFO"]),
    });
    if version.has_concurrent_admission() {
        policies[CONCURRENT_ADMISSION] = object(json!({"migration": migration}));
    }
    policies
}
