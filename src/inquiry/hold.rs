//! Holding and releasing work: an annotation on it, which the operator carries out.

use std::time::{Duration, Instant};

use k8s_openapi::api::apps::v1::ReplicaSet;
use kube::api::{ApiResource, DynamicObject, ListParams, Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::json;

use super::asking::Inquiry;
use super::error::Error;
use crate::api::{self, Integration};
use crate::cluster::{call, lookup};
use crate::explain::Cause;
use crate::kueue::submission::{self, Submission};
use crate::view::{Target, TargetKind, WorkReport};

const POLL: Duration = Duration::from_millis(200);
/// Pods get 30 seconds to stop, unless they say otherwise.
const PATIENCE: Duration = Duration::from_secs(40);
/// Until Kueue has looked at released work, its last words on it are out of date.
const KUEUE_DELAY: Duration = Duration::from_secs(3);

pub enum Outcome {
    Refused(String),
    Written { after: Box<WorkReport>, is_done: bool },
}

pub async fn set(inquiry: &Inquiry, target: &Target, holds: bool, waits: bool) -> Result<Outcome, Error> {
    let TargetKind::Work(integration) = target.kind else {
        let problem = match target.kind {
            TargetKind::CronJob => "a CronJob is not queued itself; set its spec.suspend, or name one of its Jobs",
            TargetKind::Workload => "name the Job or other work that the Workload belongs to",
            _ => "only work can be held this way; for a queue, set hold in the add-on",
        };
        return Ok(Outcome::Refused(problem.to_owned()));
    };
    let before = inquiry.ask_about_work(target).await?;
    let chain = inquiry.work(integration, &target.name).await?;
    if let Some(problem) = objection(&chain, &before, holds) {
        return Ok(Outcome::Refused(problem));
    }
    annotate(inquiry, &lookup::resource(integration), &target.name, holds).await?;

    let started = Instant::now();
    let mut after = inquiry.ask_about_work(target).await?;
    while waits && started.elapsed() < patience(&after, holds) {
        tokio::time::sleep(POLL).await;
        after = inquiry.ask_about_work(target).await?;
    }
    if integration == Integration::Deployment && !holds {
        release_revisions(inquiry, &target.name).await?;
    }
    Ok(Outcome::Written { is_done: is_done(&after, holds), after: after.into() })
}

fn is_done(report: &WorkReport, holds: bool) -> bool {
    match report.why.reason {
        Cause::Held => holds && report.tally.admitted == 0,
        // Without an active Workload there is nothing to take out of the line.
        _ => !holds || report.tally.admitted + report.tally.waiting == 0 || report.why.reason == Cause::Deactivated,
    }
}

fn patience(report: &WorkReport, holds: bool) -> Duration {
    match report.why.reason {
        _ if !is_done(report, holds) => PATIENCE,
        Cause::Pending => KUEUE_DELAY,
        _ => Duration::ZERO,
    }
}

async fn annotate(inquiry: &Inquiry, resource: &ApiResource, name: &str, holds: bool) -> Result<(), Error> {
    let api: Api<DynamicObject> = Api::namespaced_with(inquiry.client.clone(), &inquiry.namespace, resource);
    let patch = Patch::Merge(json!({"metadata": {"annotations": {api::HOLD: holds.then_some("true")}}}));
    let action = format!("annotate {} {}/{name}", resource.kind, inquiry.namespace);
    call(action, api.patch(name, &PatchParams::default(), &patch)).await?;
    Ok(())
}

/// A Deployment's annotations are copied to its ReplicaSets, and `kubectl rollout undo` copies them back.
async fn release_revisions(inquiry: &Inquiry, deployment: &str) -> Result<(), Error> {
    let api: Api<ReplicaSet> = Api::namespaced(inquiry.client.clone(), &inquiry.namespace);
    for revision in call("list the ReplicaSets", api.list_metadata(&ListParams::default())).await? {
        let is_own = submission::controller(&revision.metadata).is_some_and(|owner| owner.name == deployment);
        if is_own && submission::is_held(&revision.metadata) {
            annotate(inquiry, &ApiResource::erase::<ReplicaSet>(&()), &revision.name_any(), false).await?;
        }
    }
    Ok(())
}

/// `chain` is the work, and then its owners.
pub fn objection(chain: &[DynamicObject], report: &WorkReport, holds: bool) -> Option<String> {
    let chain: Vec<_> = chain.iter().filter_map(Submission::of_any_kind).collect();
    let work = chain.first()?;
    let name = report.why.work.subject();
    // A hold that is there can always be taken off.
    let lifts_hold = !holds && work.is_held;
    if !lifts_hold && let Some(owner) = chain.iter().skip(1).rfind(|owner| owner.queue.is_some()) {
        return Some(format!("{name} is queued as a part of {}; name that instead", owner.subject()));
    }
    match report.why.reason {
        Cause::TimedOut if !lifts_hold => {
            Some(format!("{name} has run past its time limit, and stays stopped; submit it again"))
        }
        _ if !holds => None,
        Cause::Finished => Some(format!("{name} has finished, so there is nothing to hold")),
        Cause::LabelMisplaced | Cause::NamespaceNotQueued | Cause::IntegrationDisabled => {
            Some(format!("{name} goes through no queue, so it cannot be held; wq why says why"))
        }
        _ if work.queue.is_none() => Some(format!("{name} names no queue, so it cannot be held")),
        _ if work.integration == Integration::Pod && report.tally.admitted > 0 => {
            Some(format!("{name} is admitted, and a pod that is stopped is lost; let it finish, or delete it"))
        }
        _ => None,
    }
}
