//! Closes the gate on a Workload that is new, or has changed its queue or its pods. Left to the watch, that would race with its admission.

use std::sync::Arc;

use jiff::Timestamp;
use kube::core::admission::{AdmissionRequest, AdmissionResponse};
use tokio::sync::Mutex;

use super::mutation::allow_with;
use crate::cluster::{Received, lookup};
use crate::facts::Lineage;
use crate::kueue::workload::{Gate, Workload};
use crate::limits::bars;
use crate::limits::budget::Spending;
use crate::limits::door::{Arrival, Door};
use crate::limits::gate::{Move, Standing};
use crate::operator::runtime::{Context, compute};

pub async fn judge(
    context: &Arc<Context>,
    door: &Arc<Mutex<Door>>,
    request: &AdmissionRequest<Received>,
) -> AdmissionResponse {
    let (Some(Received(object)), Some(namespace)) = (&request.object, &request.namespace) else {
        return AdmissionResponse::from(request);
    };
    // The pods of a large group would take too long. A hold on another of them is left to the watch.
    let workload = Workload { namespace: namespace.clone(), other_pods: Box::default(), ..Workload::read(object) };
    let makers = lookup::makers(&context.client, &workload).await.unwrap_or_default();
    let lineage = Lineage::among(makers.iter());
    let bar = bar(context, door, &lineage, &workload).await;
    match Move::of(&workload, Standing::of(&lineage, &workload), bar) {
        Some(step @ Move::Close(_)) => allow_with(request, step.patch()),
        _ => AdmissionResponse::from(request),
    }
}

/// It errs on the side of closing. The leader opens what may pass after all.
async fn bar<'a>(
    context: &Arc<Context>,
    door: &Arc<Mutex<Door>>,
    lineage: &Lineage<'a>,
    workload: &'a Workload,
) -> Option<Gate> {
    let (snapshot, queue) = context.store.around_queue(&workload.namespace, &workload.local_queue)?;
    let (facts, name) = (&snapshot.facts, &queue.key.name);
    if snapshot.is_paused() || !facts.has_limits || !bars::is_subject(workload) {
        return None;
    }
    let spending = Spending::of(facts, name, Timestamp::now().as_second());
    let class = bars::of_class(facts, facts.limits(name), lineage.root(workload));
    if let Some(bar) = class.or(bars::of_itself(facts, queue.as_cluster_queue()?, spending, workload)) {
        return Some(bar.gate());
    }
    let limits = facts.limits(name).filter(|limits| limits.has_caps())?;
    let mut door = door.clone().lock_owned().await;
    let now = Timestamp::now().as_millisecond();
    if door.is_stale(name, now) {
        let shared = context.clone();
        (door, _) = compute(move || {
            if let Ok(snapshot) = shared.store.snapshot() {
                door.count(&snapshot.facts, now);
            }
            door
        })
        .await;
    }
    door.admit(limits, Arrival::of(facts, lineage, workload, name, now))
}
