//! Plans for small specs on small clusters.

mod adoption;
mod claims;
mod drain;
mod explicit;
mod faults;
mod fleet;
mod history;
mod properties;
mod rendering;
mod windows;
mod workers;

use serde_json::{Value, json};

use super::{Decision, Inputs, Plan, parsed, stages};
use crate::base::json::ValueExt;
use crate::facts::Facts;
use crate::settings::Findings;
use crate::state::{Installation, State};
use crate::testing::{GPU, NOW, facts, merged, node, object};

fn document(queueing: Value) -> Value {
    let mut document = json!({});
    document["spec"]["configuration"]["workloadQueueing"] = queueing;
    document
}

fn queues(cluster_queues: Value) -> Value {
    document([("clusterQueues", cluster_queues)].into_iter().collect())
}

fn gpus(count: u64) -> Vec<Value> {
    vec![node("n", count, json!({})), object("v1/Namespace", "ml", json!({}))]
}

fn inputs<'a>(installation: &'a Installation, state: &'a State, facts: &'a Facts) -> Inputs<'a> {
    Inputs { installation, state, facts, now: NOW, is_forced: false, is_adopting: false }
}

/// With refusals too, so that a test can look at both sides.
fn planned(document: &Value, inputs: Inputs<'_>) -> Plan {
    stages(&parsed(document, inputs.state), inputs)
}

fn plan_after(state: &State, document: &Value, objects: &[Value]) -> Plan {
    planned(document, inputs(&Installation::default(), state, &facts(objects)))
}

fn state_of(plan: Plan) -> State {
    State { decisions: *plan.next, capacity: plan.review.history }
}

fn first_plan(document: &Value, objects: &[Value]) -> Plan {
    plan_after(&State::default(), document, objects)
}

/// The reasons, with `!` before those of refusals.
fn reasons(plan: &Plan) -> Vec<String> {
    let Findings { refusals, warnings, .. } = &plan.review.findings;
    let refusals = refusals.iter().map(|finding| format!("!{}", finding.reason));
    refusals.chain(warnings.iter().map(|finding| finding.reason.to_string())).collect()
}

fn rendered(plan: &Plan, name: &str) -> Value {
    plan.desired.queues.iter().find(|manifest| manifest.key.path() == name).unwrap().body()
}

/// The nominal quota, borrowing limit and lending limit, with `-` for one that is not set.
fn quota(plan: &Plan, queue: &str, resource: &str) -> String {
    let queue = rendered(plan, queue);
    let flavors = queue["spec"]["resourceGroups"].items().flat_map(|group| group["flavors"].items());
    let quotas = flavors.flat_map(|flavor| flavor["resources"].items()).filter(|quota| quota["name"] == resource);
    let show = |quota: &Value| {
        ["nominalQuota", "borrowingLimit", "lendingLimit"].map(|key| quota[key].as_str().unwrap_or("-")).join(" ")
    };
    quotas.map(show).collect::<Vec<_>>().join(", ")
}
