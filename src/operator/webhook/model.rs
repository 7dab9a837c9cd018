//! Judges one write to a Deployment that names a queue, or used to.

use jiff::Timestamp;
use kube::core::admission::{AdmissionRequest, AdmissionResponse};

use crate::api::Integration;
use crate::base::text;
use crate::cluster::{Received, Snapshot};
use crate::explain::{self, Access, Cause, Reader, Why};
use crate::kueue::QUEUE_LABEL;
use crate::kueue::submission::Submission;
use crate::object::{Key, Kind};
use crate::operator::runtime::Context;
use crate::plan;

pub fn judge(context: &Context, request: AdmissionRequest<Received>) -> AdmissionResponse {
    let mut response = AdmissionResponse::from(&request);
    let read = |object: Option<Received>| {
        let submission = Submission::read(Integration::Deployment, &object?.0);
        Some(Submission { namespace: request.namespace.clone()?, ..submission })
    };
    let (Some(new), Ok(snapshot)) = (read(request.object), context.store.snapshot()) else { return response };
    let Some(addon) = snapshot.addon.as_ref() else { return response };
    if new.is_over {
        return response;
    }
    let old = read(request.old_object);
    let old_queue = old.as_ref().and_then(|old| old.queue.as_ref());
    if let Some(old_queue) = old_queue
        && new.queue.as_ref() != Some(old_queue)
    {
        return response.deny(format!(
            "QueueChanged: The label {QUEUE_LABEL} of an existing Deployment cannot be changed or removed. \
             Keep it at {}, or delete the Deployment and create it again.",
            text::quoted(old_queue)
        ));
    }
    let is_same_model = |old: &Submission| old.model().zip(new.model()).is_some_and(|(old, new)| old == new);
    if old_queue.is_some() && old.as_ref().is_some_and(is_same_model) {
        return response;
    }

    let installation = &context.config.installation;
    let gets_local_queue = match (snapshot.state(), &new.queue) {
        (Ok(state), Some(queue)) => plan::makes_local_queue(&state.decisions, installation, queue),
        _ => false,
    };
    let queues = explain::Queues::new(
        &snapshot.facts,
        Access::Cluster,
        installation.unqueued_namespaces(),
        Timestamp::now().as_second(),
    );
    let reader = Reader { queues: &queues, namespace: Some(&new.namespace) };
    let describe = |why: Why<'_>| format!("{}: {}", why.reason(), why.message(reader));
    // One commit may add a queue and a model together, and the queue may be on its way. But a model
    // that Kueue has not taken up would stay outside the quota for good.
    let is_final = |why: &Why<'_>| addon.is_settled() || why.reason() == Cause::IntegrationDisabled;
    match explain::review_model(&queues, &new, gets_local_queue) {
        Err(why) if old_queue.is_none() && is_final(&why) => return response.deny(describe(why)),
        _ if old_queue.is_none()
            && addon.is_settled()
            && let Some(key) = draining_queue(&snapshot, &new) =>
        {
            return response
                .deny(format!("{}: {key} is being removed or rebound. Use another queue.", Cause::QueueInactive));
        }
        Err(why) | Ok(Some(why)) => response.warnings = Some(vec![describe(why)]),
        Ok(None) => {}
    }
    response
}

/// A new model would keep such a queue in place for ever.
fn draining_queue(snapshot: &Snapshot, model: &Submission) -> Option<Key> {
    let name = model.queue.as_ref()?;
    let draining = &snapshot.state().ok()?.decisions.draining_queues;
    let is_draining = |key: &Key| draining.iter().any(|entry| entry.key == *key);
    let local = Key::namespaced(Kind::LocalQueue, &model.namespace, name);
    let cluster = Key::cluster(Kind::ClusterQueue, snapshot.facts.bound_queue(&model.namespace, name)?);
    if is_draining(&cluster) {
        return Some(cluster);
    }
    // An automatic LocalQueue is wanted again as soon as the model exists.
    let is_automatic = snapshot.facts.objects.get(&local).is_some_and(|live| live.is_automatic());
    (!is_automatic && is_draining(&local)).then_some(local)
}
