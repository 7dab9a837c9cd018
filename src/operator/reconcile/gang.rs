//! Turning gang scheduling on must evict nothing that already runs.
//!
//! Kueue sets `PodsReady` only while gang scheduling is on, and at start it evicts every workload
//! that was admitted longer ago than the timeout and lacks it. So the condition is set first.

use jiff::Timestamp;
use serde_json::json;

use crate::cluster::CallError;
use crate::facts::Facts;
use crate::kueue::Setup;
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::workload::{self, Workload};
use crate::object::Key;
use crate::operator::runtime::{Writer, each, ignore_missing};

/// True from the change until the last pod without gang scheduling has gone.
pub fn is_turning_on(setup: &Setup, facts: &Facts) -> bool {
    let of_pods = facts.manager_pods.iter().flat_map(|pod| &pod.config_maps);
    let mounted: Vec<_> =
        facts.manager().into_iter().flat_map(|(_, manager)| &manager.config_maps).chain(of_pods).collect();
    // One of ours stays until the rollout is through, even if the manager was deleted meanwhile.
    let was_in_use =
        |key: &Key| mounted.contains(&&key.name) || facts.objects.get(key).is_some_and(|live| live.stored.is_applied());
    // Ours turn it on by stating a timeout, in every release. An adopted Kueue may have had it turned off by a flag.
    let is_off = |(key, running): (_, &LiveConfiguration)| {
        was_in_use(key) && (facts.is_foreign(key) || running.stated_gang_timeout().is_none())
    };
    setup.configuration.gang_timeout.is_some() && facts.configurations().any(is_off)
}

pub async fn spare_running_work(writer: Writer<'_>, facts: &Facts) -> Result<(), CallError> {
    let running = facts.workloads.iter().filter(|workload| workload.is_admitted() && !workload.has_ready_pods);
    each(running, |workload| mark_ready(writer, workload)).await
}

async fn mark_ready(writer: Writer<'_>, workload: &Workload) -> Result<(), CallError> {
    let condition = json!({
        "type": "PodsReady",
        "status": "True",
        "reason": "Started",
        "message": "Admitted before gang scheduling was turned on",
        "lastTransitionTime": Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
    });
    let body = json!({"status": {"conditions": [condition]}});
    ignore_missing(writer.apply_status(&workload::resource(), &workload.namespace, &workload.name, body).await)
}
