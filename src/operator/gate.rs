//! Carries out the [gate](crate::limits::gate) on the Workloads that exist. A webhook does it for new ones.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tracing::{info, warn};

use super::runtime::{Context, Pace, compute, each};
use crate::api::{self, Integration};
use crate::base::{retry, text};
use crate::cluster::{CallError, Received, call, lookup};
use crate::facts::Lineage;
use crate::kueue::submission::Submission;
use crate::kueue::workload::{self, Workload};
use crate::limits::gate::{self, Standing};

const SHORTEST_REST: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// In one round. Namespaces take turns, so that one with a great many holds delays no other.
const MOST_WORKLOADS: usize = 100;

pub async fn run(context: &Arc<Context>) -> Infallible {
    let (mut pace, mut delays) = (Pace::new(SHORTEST_REST), retry::delays(LONGEST_RETRY));
    loop {
        let (mut changes, shared) = (context.store.changes(), context.clone());
        let (due, took) = compute(move || due(&shared)).await;
        pace.note_work(took);
        let delay = match each(&due, |(namespace, name)| carry_out(context, namespace, name)).await {
            Ok(()) => {
                delays = retry::delays(LONGEST_RETRY);
                None
            }
            Err(error) => {
                if !error.is_conflict() {
                    warn!(error = text::causes(&error), "a hold is not carried out");
                }
                delays.next()
            }
        };
        pace.rest().await;
        tokio::select! {
            _ = changes.of_anything.changed() => {}
            () = tokio::time::sleep(delay.unwrap_or_default()), if delay.is_some() => {}
        }
    }
}

fn due(context: &Context) -> Vec<(String, String)> {
    let Ok(snapshot) = context.store.snapshot() else { return Vec::new() };
    if snapshot.addon.as_ref().is_some_and(|addon| addon.is_annotated(api::PAUSED)) {
        return Vec::new();
    }
    let due = gate::due(&snapshot.facts);
    let mut turns: Vec<_> =
        due.chunk_by(|a, b| a.namespace == b.namespace).flat_map(|own| own.iter().enumerate()).collect();
    turns.sort_by_key(|(turn, _)| *turn);
    turns.into_iter().take(MOST_WORKLOADS).map(|(_, own)| (own.namespace.clone(), own.name.clone())).collect()
}

/// Decides again on fresh objects: the watch of the work may lag behind that of its Workload.
async fn carry_out(context: &Context, namespace: &str, name: &str) -> Result<(), CallError> {
    let (writer, resource) = (context.writer(), workload::resource());
    let fresh =
        call(format!("read Workload {namespace}/{name}"), writer.api(&resource, namespace).get_opt(name)).await?;
    let Some(Received(object)) = fresh else { return Ok(()) };
    let workload = Workload::read(&object);
    if let Some(patch) = gate::patch(&workload, standing(context, &workload).await?) {
        let is_active = patch["spec"]["active"] == true;
        writer.edit(&resource, &object.metadata, patch).await?;
        info!(work = %workload, is_active, "moved the gate");
    }
    Ok(())
}

/// From the API server itself.
pub async fn standing(context: &Context, workload: &Workload) -> Result<Standing, CallError> {
    let mut makers = Vec::new();
    for subject in workload.subjects() {
        let Some(integration) = Integration::of_kind(subject.kind) else { continue };
        makers.extend(lookup::with_owners(&context.client, integration, subject.namespace, subject.name).await?);
    }
    // The watches have only what names a queue, and the two must agree.
    let queued: Vec<_> =
        makers.iter().filter_map(Submission::of_any_kind).filter(|work| work.queue.is_some()).collect();
    Ok(Standing::of(&Lineage::among(queued.iter()), workload))
}
