//! Narrows Kueue's webhooks. They fail closed, so whatever they match is held up while Kueue is down.

use serde_json::{Value, json};

use super::{GROUP, MANAGED_POD, QUEUE_LABEL, Setup};
use crate::api::Integration;
use crate::json::ValueExt;

/// The pods of a queued StatefulSet or LeaderWorkerSet start with this and no queue label.
const SUSPENDING_PARENT: &str = "kueue.x-k8s.io/pod-suspending-parent";
/// The list is repeated in every webhook, and the object must fit into etcd.
pub const MOST_CAPTURING_NAMESPACES: usize = 500;

pub fn narrow(upstream: &Value, setup: &Setup, operator: &str) -> Value {
    let entries: Vec<_> =
        upstream["webhooks"].items().filter_map(|entry| narrow_entry(entry, setup, operator)).collect();
    json!({"metadata": upstream["metadata"], "webhooks": entries})
}

fn narrow_entry(upstream: &Value, setup: &Setup, operator: &str) -> Option<Value> {
    let (group, resource) = (upstream["rules"][0]["apiGroups"][0].text(), upstream["rules"][0]["resources"][0].text());
    let mut queued =
        Integration::ALL.into_iter().filter(|integration| integration.is_among(&setup.configuration.integrations));

    let conditions = match (group, resource) {
        // Lets the operator spare running work from gang scheduling even while Kueue is down.
        (GROUP, "workloads") => {
            json!([{"name": "not-the-operator", "expression": format!("request.userInfo.username != {}", json!(operator))}])
        }
        (GROUP, _) => Value::Null,
        _ if queued.any(|integration| integration.group() == group && integration.plural() == resource) => {
            workload_conditions(setup)
        }
        _ => return None,
    };
    let mut entry = upstream.clone();
    // AKS rewrites `namespaceSelector`, so it is left to others and exclusions are conditions.
    entry.merge(json!({"namespaceSelector": null, "matchConditions": conditions}));
    for rule in entry["rules"].items_mut().filter(|rule| rule.get("scope").is_none()) {
        rule.merge(json!({"scope": "*"}));
    }
    Some(entry)
}

/// JSON strings and lists are CEL literals too.
fn workload_conditions(setup: &Setup) -> Value {
    let has = |object: &str, map: &str, key: &str| {
        format!("(has({object}.metadata.{map}) && {} in {object}.metadata.{map})", json!(key))
    };
    let is_queued = |object: &str| {
        let marks = [
            has(object, "labels", QUEUE_LABEL),
            has(object, "labels", MANAGED_POD),
            has(object, "annotations", SUSPENDING_PARENT),
        ];
        format!("({object} != null && ({}))", marks.join(" || "))
    };
    // The old object counts too, or dropping the label would be a way round the quota.
    let mut uses_a_queue = vec![is_queued("object"), is_queued("oldObject")];
    match setup.capturing_namespaces.len() {
        0 => {}
        1..=MOST_CAPTURING_NAMESPACES => {
            uses_a_queue.push(format!("request.namespace in {}", json!(setup.capturing_namespaces)));
        }
        _ => uses_a_queue = vec!["true".to_owned()],
    }
    json!([
        {"name": "queued-namespace", "expression": format!("!(request.namespace in {})", json!(setup.configuration.unqueued_namespaces))},
        {"name": "uses-a-queue", "expression": uses_a_queue.join(" || ")},
    ])
}
