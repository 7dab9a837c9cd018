//! Changes that would strand or stop other people's work. Anyone can submit such work, so the
//! add-on's owner can override each of these refusals.

use std::collections::{BTreeMap, BTreeSet};

use super::planner::Planner;
use super::queues::Queues;
use crate::api::{self, Integration};
use crate::base::text;
use crate::kueue::Version;
use crate::kueue::claims::Claims;
use crate::kueue::live::Live;
use crate::kueue::submission::{Subject, Submission};
use crate::object::{Key, Kind};
use crate::settings::{Field, Findings, Reason};

/// Long-running work never ends, so what it needs cannot drain and must stay. Returns whether it refuses.
pub fn check_models(planner: &Planner<'_>, queues: &Queues, findings: &mut Findings) -> bool {
    let unqueued = planner.installation.unqueued_namespaces();
    // A RayJob's RayCluster has the labels of the RayJob, and ends with it.
    // Most have no parent, which spares building the lineage of all work.
    let is_root = |work: &&Submission| work.parent.is_none() || planner.lineage().is_root(work);
    let models = planner.facts.submissions.iter().map(|work| &**work);
    let models =
        models.filter(|work| work.integration.is_long_running() && !unqueued.contains(&work.namespace)).filter(is_root);
    if planner.is_forced {
        let stranded = text::list(models.filter(|work| is_stranded(planner, queues, work)).map(|work| work.subject()));
        if !stranded.is_empty() {
            let message = format!(
                "the annotation {} leaves {stranded} without a queue; bring that queue back, or have the work deleted or made anew on another. Then take the annotation off",
                api::FORCE_CHANGE
            );
            findings.warn(Reason::QueueInUse, &Field::at("spec"), message);
        }
        return false;
    }
    if !planner.is_change {
        return false;
    }
    let running = planner.running_integrations();
    let mut losses: BTreeMap<(Field, String), BTreeSet<Subject<'_>>> = BTreeMap::new();
    for work in models.filter(|work| running.contains(&work.integration)) {
        for loss in lost_integration(planner, work.integration).into_iter().chain(lost_queue(planner, queues, work)) {
            losses.entry(loss).or_default().insert(work.subject());
        }
    }
    for ((field, loss), users) in &losses {
        let message = format!(
            "{field} {loss}, which is still needed by {}; keep it, delete that work first, or annotate the add-on with {}=true",
            text::list(users),
            api::FORCE_CHANGE
        );
        findings.refuse(Reason::QueueInUse, field, message);
    }
    !losses.is_empty()
}

/// Names the work that the next release treats otherwise than the one that took it up.
pub fn warn_of_upgrade(planner: &Planner<'_>, from: Version, to: Version, findings: &mut Findings) {
    let facts = planner.facts;
    let field = Field::at("spec.version");
    let mut warn = |work: BTreeSet<Subject<'_>>, effect: &str| {
        if !work.is_empty() {
            let message = format!("{field} moves Kueue from {from} to {to} under {}. {effect}", text::list(work));
            findings.warn(Reason::WorkPredatesUpgrade, &field, message);
        }
    };
    if !from.counts_claims_by_default() && to.counts_claims_by_default() {
        let claiming = facts.workloads.iter().filter(|workload| workload.claims != Claims::Absent);
        warn(
            claiming.map(|workload| planner.lineage().name(workload)).collect(),
            "The resource claims of what runs stay uncounted until it ends, and what waits is admitted only if Kueue can count them; \
             let it finish first",
        );
    }
    if !from.gates_elastic_jobs_by_default() && to.gates_elastic_jobs_by_default() {
        let ungated =
            facts.submissions.iter().filter(|work| work.is_elastic && !work.makes_gated_pods && !work.is_over);
        warn(
            ungated.map(|work| work.subject()).collect(),
            "It is marked elastic, but its pods lack the gate that holds them back, so it could then grow past its quota; \
             let it finish first, or have it created anew afterwards",
        );
    }
}

/// Whether no way leads from its label to a ClusterQueue that takes it, once the plan is through.
fn is_stranded(planner: &Planner<'_>, queues: &Queues, work: &Submission) -> bool {
    let facts = planner.facts;
    let Some(name) = &work.queue else { return false };
    let stays = |live: &&Live| !live.stored.is_applied();
    let wanted = queues.local.get(&Key::namespaced(Kind::LocalQueue, &work.namespace, name)).map(String::as_str);
    let Some(behind) = wanted.or_else(|| facts.local_queue(&work.namespace, name).filter(stays)?.bound_queue()) else {
        return true;
    };
    let queue = queues.cluster.get(behind).or_else(|| facts.cluster_queue(behind).filter(stays)?.as_cluster_queue());
    !planner.integrations().contains(&work.integration)
        || queue.is_none_or(|queue| !facts.is_open(&queue.spec, &work.namespace))
}

fn lost_integration(planner: &Planner<'_>, integration: Integration) -> Option<(Field, String)> {
    let is_lost = !planner.integrations().contains(&integration)
        && !planner.decisions.draining_integrations.contains_key(&integration);
    is_lost.then(|| (Field::queueing("integrations"), format!("no longer has {integration}")))
}

fn lost_queue(planner: &Planner<'_>, queues: &Queues, submission: &Submission) -> Option<(Field, String)> {
    let facts = planner.facts;
    let is_ours = |key: &Key| {
        facts.objects.get(key).is_some_and(|live| live.stored.is_applied())
            && !planner.decisions.draining_queues.iter().any(|draining| draining.key == *key)
    };
    let local = Key::namespaced(Kind::LocalQueue, &submission.namespace, submission.queue.as_ref()?);
    let live = facts.objects.get(&local)?;
    let cluster = Key::cluster(Kind::ClusterQueue, live.bound_queue()?);
    let was_open = facts
        .cluster_queue(&cluster.name)
        .and_then(Live::as_cluster_queue)
        .is_some_and(|queue| facts.is_open(&queue.spec, &local.namespace));

    let (field, loss) = match (queues.cluster.get(&cluster.name), queues.local.get(&local)) {
        (None, _) if is_ours(&cluster) => ("clusterQueues", format!("no longer has {cluster}")),
        (Some(queue), _) if was_open && !facts.is_open(&queue.spec, &local.namespace) => {
            ("clusterQueues", format!("closes {cluster} to namespace {}", text::name(&local.namespace)))
        }
        (_, Some(other)) if is_ours(&local) && *other != cluster.name => ("localQueues", format!("rebinds {local}")),
        (_, None) if is_ours(&local) => {
            (if live.is_automatic() { "autoLocalQueues" } else { "localQueues" }, format!("no longer makes {local}"))
        }
        _ => return None,
    };
    Some((Field::queueing(field), loss))
}
