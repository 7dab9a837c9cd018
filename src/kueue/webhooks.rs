//! Narrows Kueue's webhooks. They fail closed, so whatever they match is held up while Kueue is down.

use serde_json::{Value, json};

use super::setup::Setup;
use super::{GROUP, MANAGED_POD, QUEUE_LABEL, SUSPENDING_PARENT};
use crate::base::json::ValueExt;
use crate::object::APPLIED;

/// The list is repeated in every webhook, and the object must fit into etcd.
pub const MOST_CAPTURING_NAMESPACES: usize = 500;

pub fn narrow(upstream: &Value, setup: &Setup, operator: &str) -> Value {
    let entries: Vec<_> =
        upstream["webhooks"].items().filter_map(|entry| narrow_entry(entry, setup, operator)).collect();
    let mut narrowed = json!({"metadata": upstream["metadata"], "webhooks": entries});
    if setup.configuration.namespace_selector.is_some() {
        narrowed.merge(json!({"metadata": {"annotations": {"admissions.enforcer/disabled": "true"}}}));
    }
    narrowed
}

fn narrow_entry(upstream: &Value, setup: &Setup, operator: &str) -> Option<Value> {
    let group = upstream["rules"][0]["apiGroups"][0].text();
    let resource = upstream["rules"][0]["resources"][0].text();
    let enabled = &setup.configuration.integrations;
    let is_enabled = enabled.iter().any(|integration| integration.group() == group && integration.plural() == resource);

    let conditions = match (group, resource) {
        // Lets the operator spare running work from gang scheduling even while Kueue is down.
        (GROUP, "workloads") => {
            json!([{"name": "not-the-operator", "expression": format!("request.userInfo.username != {}", json!(operator))}])
        }
        (GROUP, "clusterqueues") => json!([not_a_repair(operator)]),
        (GROUP, _) => Value::Null,
        // Kueue prepares a TrainJob only as it is created, so one that is labelled later would never start.
        _ if is_enabled && upstream["name"] == "mtrainjob.kb.io" && !setup.may_have_automatic_default => {
            json!([queued_namespace(setup)])
        }
        _ if is_enabled && setup.configuration.holds_unlabelled_work => json!([queued_namespace(setup)]),
        _ if is_enabled => workload_conditions(setup, true),
        // Kueue would gate any other pod too, and then never look at it again.
        ("", "pods") if enabled.iter().any(|integration| integration.queues_pods()) => {
            workload_conditions(setup, false)
        }
        _ => return None,
    };
    let mut entry = upstream.clone();
    // AKS rewrites `namespaceSelector` unless an annotation forbids it, so exclusions are conditions. Those cannot see
    // a namespace's labels, and Kueue would suspend work outside the add-on's selector and never start it.
    let selector = if group == GROUP { None } else { setup.configuration.namespace_selector.as_ref() };
    entry.merge(json!({"namespaceSelector": null}));
    entry.merge(json!({"namespaceSelector": selector, "matchConditions": conditions}));
    for rule in entry["rules"].items_mut().filter(|rule| rule.get("scope").is_none()) {
        rule.merge(json!({"scope": "*"}));
    }
    Some(entry)
}

/// Kueue writes a busy queue's status many times a second, and the API server starts a write anew after each. One that
/// waits for the webhook can lose that race for seconds. A repair applies a manifest that Kueue has already passed.
fn not_a_repair(operator: &str) -> Value {
    let (user, key) = (json!(operator), json!(APPLIED));
    let [old, new] = ["oldObject", "object"].map(|object| has_key(object, "annotations", APPLIED));
    let is_same = format!("oldObject.metadata.annotations[{key}] == object.metadata.annotations[{key}]");
    let expression =
        format!("!(request.userInfo.username == {user} && oldObject != null && {old} && {new} && {is_same})");
    json!({"name": "not-a-repair", "expression": expression})
}

fn has_key(object: &str, map: &str, key: &str) -> String {
    format!("(has({object}.metadata.{map}) && {} in {object}.metadata.{map})", json!(key))
}

fn queued_namespace(setup: &Setup) -> Value {
    let expression = format!("!(request.namespace in {})", json!(setup.configuration.unqueued_namespaces));
    json!({"name": "queued-namespace", "expression": expression})
}

/// Unless the kind itself is enabled, only the pods of a queued parent match.
/// JSON strings and lists are CEL literals too.
fn workload_conditions(setup: &Setup, is_enabled: bool) -> Value {
    let mut marks = vec![("annotations", SUSPENDING_PARENT), ("labels", MANAGED_POD)];
    if is_enabled {
        marks.push(("labels", QUEUE_LABEL));
    }
    let is_queued = |object: &str| {
        let tests: Vec<_> = marks.iter().map(|(map, key)| has_key(object, map, key)).collect();
        format!("({object} != null && ({}))", tests.join(" || "))
    };
    // The old object counts too, or dropping the label would be a way round the quota.
    let mut uses_a_queue = vec![is_queued("object"), is_queued("oldObject")];
    let capturing = &setup.capturing_namespaces;
    if is_enabled && capturing.len() > MOST_CAPTURING_NAMESPACES {
        uses_a_queue = vec!["true".to_owned()];
    } else if is_enabled && !capturing.is_empty() {
        uses_a_queue.push(format!("request.namespace in {}", json!(capturing)));
    }
    json!([
        queued_namespace(setup),
        {"name": "uses-a-queue", "expression": uses_a_queue.join(" || ")},
    ])
}
