//! Removal that neither kills nor strands work.
//!
//! A queue or integration that leaves the spec stays until the work that it held at that moment
//! has finished. Work that comes later does not hold it, or a busy queue would never go.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::{Field, Findings, Reason};
use super::render::Queues;
use super::state::{Draining, Was};
use super::{Planner, State, supports};
use crate::api::Integration;
use crate::kueue::Mode;
use crate::kueue::live::Live;
use crate::kueue::queue::ClusterQueue;
use crate::kueue::workload::Workload;
use crate::lineage::Lineage;
use crate::object::{Key, Kind, Ownership};
use crate::text;

#[derive(Default)]
pub struct Drain {
    pub queues: Queues,
    pub integrations: BTreeSet<Integration>,
    pub obsolete: Vec<Key>,
    pub is_waiting: bool,
    pub latecomers: Vec<Latecomer>,
}

/// Waiting work that came after its queue or integration had left the spec.
#[derive(Clone, Debug)]
pub struct Latecomer {
    pub workload: Workload,
    pub message: String,
}

impl Drain {
    fn note_latecomers(&mut self, work: &[&Workload], cutoff: i64, subject: &str) {
        let late = work.iter().filter(|workload| workload.created > cutoff && workload.reservation.is_none());
        let message = format!(
            "{subject} and goes when its earlier work has run. This came later and may never start; submit it to another queue"
        );
        self.latecomers
            .extend(late.map(|workload| Latecomer { workload: (*workload).clone(), message: message.clone() }));
    }
}

pub(super) fn find(planner: &Planner<'_>, wanted: &Queues, next: &mut State, findings: &mut Findings) -> Drain {
    let mut drain = Drain::default();
    let warnings = findings.warnings.len();
    next.draining_queues = drain_queues(planner, wanted, &mut drain, findings);
    next.draining_integrations = drain_integrations(planner, &mut drain, findings);
    supports::retire(planner, wanted, &mut drain, findings);
    drain.is_waiting = findings.warnings.len() > warnings;
    drain
}

fn drain_queues(planner: &Planner<'_>, wanted: &Queues, drain: &mut Drain, findings: &mut Findings) -> Vec<Draining> {
    let facts = planner.facts;
    let is_leaving = |live: &&Live| match wanted.local.get(&live.key) {
        // `spec.clusterQueue` is immutable, so rebinding is a removal and a creation.
        Some(cluster_queue) => live.bound_queue() != Some(cluster_queue),
        None => live.stored.ownership == Ownership::Applied && !wanted.contains(&live.key),
    };
    let leaving: Vec<&Live> =
        facts.of_kind(Kind::LocalQueue).chain(facts.of_kind(Kind::ClusterQueue)).filter(is_leaving).collect();
    let mut work: BTreeMap<Key, Vec<&Workload>> = BTreeMap::new();
    for workload in facts.workloads.iter().filter(|_| !leaving.is_empty()) {
        work.entry(Key::namespaced(Kind::LocalQueue, &workload.namespace, &workload.local_queue))
            .or_default()
            .push(workload);
        if let Some(queue) = facts.queue_of(workload) {
            work.entry(Key::cluster(Kind::ClusterQueue, queue)).or_default().push(workload);
        }
    }
    let remembered: BTreeMap<&Key, &Draining> =
        planner.state.draining_queues.iter().map(|entry| (&entry.key, entry)).collect();

    // A model's replicas come and go, and it needs its queue for as long as it exists.
    let lineage = (!leaving.is_empty()).then(|| Lineage::of(facts));
    let is_lasting = |workload: &Workload| {
        let root = lineage.as_ref().and_then(|lineage| lineage.root(workload));
        root.is_some_and(|root| root.integration.is_long_running())
    };

    let mut entries = Vec::new();
    for live in leaving {
        let (key, work) = (&live.key, work.get(&live.key).map_or(&[][..], Vec::as_slice));
        if live.stored.is_deleting {
            warn_of_draining(
                key,
                "is being deleted",
                work.iter().copied().filter(|workload| workload.reservation.is_some()),
                findings,
            );
            continue;
        }
        let entry = remembered.get(key).map(|entry| (*entry).clone()).or_else(|| begin_draining(live, work));
        let (held, later): (Vec<_>, Vec<_>) = work.iter().partition(|workload| {
            entry.as_ref().is_some_and(|entry| workload.created <= entry.cutoff) || is_lasting(workload)
        });
        let fate = wanted
            .local
            .get(key)
            .map_or_else(|| "is no longer in the spec".to_owned(), |queue| format!("moves to ClusterQueue {queue}"));
        match (warn_of_draining(key, &fate, held.into_iter(), findings), entry.as_ref().map(|entry| &entry.was)) {
            (true, Some(Was::ClusterQueue(spec))) => {
                // The add-on's hold is lifted, or the queue's work would never run.
                let queue = ClusterQueue { spec: (**spec).clone(), ..ClusterQueue::default() };
                drain.queues.cluster.insert(key.name.clone(), queue);
            }
            (true, Some(Was::BoundTo(cluster_queue))) => {
                drain.queues.local.insert(key.clone(), cluster_queue.clone());
                drain.queues.automatic.extend(live.is_automatic().then(|| key.clone()));
            }
            _ => drain.obsolete.push(key.clone()),
        }
        if let Some(entry) = entry.as_ref().filter(|_| !wanted.contains(key)) {
            drain.note_latecomers(&later, entry.cutoff, &format!("{key} {fate}"));
        }
        // Kept until the queue is gone, so that later work cannot start a second wait.
        entries.extend(entry);
    }
    entries
}

fn begin_draining(live: &Live, work: &[&Workload]) -> Option<Draining> {
    let was = match live.as_cluster_queue() {
        Some(queue) => Was::ClusterQueue(Box::new(queue.declared_spec())),
        None => Was::BoundTo(live.bound_queue()?.to_owned()),
    };
    Some(Draining { key: live.key.clone(), cutoff: work.iter().map(|workload| workload.created).max()?, was })
}

/// Returns whether any work holds the queue.
fn warn_of_draining<'a>(
    key: &Key,
    fate: &str,
    held: impl Iterator<Item = &'a Workload>,
    findings: &mut Findings,
) -> bool {
    let field = Field::queueing(if key.kind == Kind::LocalQueue { "localQueues" } else { "clusterQueues" });
    warn(&field, &format!("{key} {fate}"), &held.collect::<Vec<_>>(), findings)
}

fn warn(field: &Field, subject: &str, held: &[&Workload], findings: &mut Findings) -> bool {
    if !held.is_empty() {
        let (count, names) = (text::count(held.len(), "workload"), text::list(held));
        let message = format!("{subject}, but stays as it is for {count}: {names}. Let that work finish, or delete it");
        findings.warn(Reason::QueueDraining, field, message);
    }
    !held.is_empty()
}

fn drain_integrations(planner: &Planner<'_>, drain: &mut Drain, findings: &mut Findings) -> BTreeMap<Integration, i64> {
    if planner.installation.kueue.mode == Mode::Existing {
        return BTreeMap::new();
    }
    let running = planner.running_integrations();
    let wanted = planner.settings.integrations();
    let still_queues_pods = wanted.iter().any(|integration| integration.queues_pods());

    let mut cutoffs = BTreeMap::new();
    let leaving = running
        .iter()
        .chain(planner.state.draining_integrations.keys())
        .filter(|integration| !wanted.contains(integration));
    for &integration in leaving.collect::<BTreeSet<_>>() {
        let owned_by = |workload: &Workload| workload.owner.as_ref().map(|owner| owner.integration);
        let needs_it = |workload: &&Workload| match owned_by(workload) {
            Some(Integration::Pod) => integration.queues_pods() && !still_queues_pods,
            owner => owner == Some(integration),
        };
        let work: Vec<&Workload> =
            planner.facts.workloads.iter().map(|workload| &**workload).filter(needs_it).collect();
        let newest = work.iter().map(|workload| workload.created).max();
        let Some(cutoff) = planner.state.draining_integrations.get(&integration).copied().or(newest) else { continue };
        // Without the integration, nothing would release a later workload's quota or ungate its pod.
        let holds = |workload: &&Workload| {
            workload.created <= cutoff || workload.reservation.is_some() || integration.queues_pods()
        };
        let held: Vec<_> = work.iter().copied().filter(holds).collect();
        let subject = format!("integration {integration} is no longer in the spec");
        if warn(&Field::queueing("integrations"), &subject, &held, findings) {
            drain.note_latecomers(&work, cutoff, &subject);
            drain.integrations.insert(integration);
            cutoffs.insert(integration, cutoff);
        }
    }
    cutoffs
}
