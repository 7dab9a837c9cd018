//! Removal that neither kills nor strands work.
//!
//! A queue or integration that leaves the spec stays until the work that it held at that moment
//! has finished. Work that comes later does not hold it, or a busy queue would never go.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::closing::{Closing, Leaving, LeavingIntegration};
use super::dependencies::{self, Retired};
use super::planner::Planner;
use super::queues::Queues;
use crate::api::Integration;
use crate::base::json::ValueExt;
use crate::base::text;
use crate::facts::Piece;
use crate::kueue::Mode;
use crate::kueue::live::Live;
use crate::kueue::queue::ClusterQueue;
use crate::object::{Extras, Key, Kind};
use crate::settings::{Field, Findings, GpuQuota, Reason, Settings};
use crate::state::{Draining, RetainedSpec};

#[derive(Default)]
pub struct Drain {
    /// What stays as it was.
    pub retained: Queues,
    pub obsolete: Vec<Key>,
    pub queues: Vec<Draining>,
    /// As [`Decisions::successors`](crate::state::Decisions::successors).
    pub successors: BTreeSet<String>,
    /// Each with its cutoff.
    pub integrations: BTreeMap<Integration, i64>,
    /// The excluded namespaces that stay queued.
    pub namespaces: BTreeSet<String>,
    pub closings: Vec<Closing>,
    pub waits: Vec<Wait>,
    /// Whether it waits for work that is not told by its queue and its age.
    pub follows_all: bool,
}

/// A removal that work holds up.
pub struct Wait {
    field: Field,
    fate: String,
    users: String,
}

impl Wait {
    pub fn warn(&self, findings: &mut Findings) {
        let message =
            format!("{}, but stays as it is for {}. Let that work finish, or delete it", self.fate, self.users);
        findings.warn(Reason::QueueDraining, &self.field, message);
    }
}

pub fn find(planner: &Planner<'_>, wanted: &Queues) -> Drain {
    let mut drain = Drain::default();
    drain.find_queues(planner, wanted);
    drain.successors = successors(planner, &drain.queues);
    let queue_waits = drain.waits.len();

    let mut running = planner.running_integrations();
    running.extend(planner.decisions.draining_integrations.keys());
    for integration in &running - &planner.integrations() {
        drain.find_integration(planner, integration);
    }
    drain.find_namespaces(planner);
    for Retired { live, list, fate, users } in dependencies::retired(planner, wanted) {
        if users.is_empty() {
            drain.obsolete.push(live.key.clone());
            continue;
        }
        drain.waits.push(Wait {
            field: Field::queueing(list),
            fate: format!("{} {fate}", live.key),
            users: text::list(users),
        });
        drain.retain_as_is(live);
    }
    drain.follows_all |= drain.waits.len() > queue_waits;
    drain
}

impl Drain {
    fn retain_as_is(&mut self, live: &Live) {
        let key = live.key.clone();
        if let Some(cohort) = live.as_cohort() {
            self.retained.cohorts.insert(key.name.clone(), cohort.clone());
            self.retained.explicit.insert(key.clone());
        } else if let Some(flavor) = live.as_flavor() {
            self.retained.dependencies.insert(key.clone(), flavor.manifest(&key.name));
        } else {
            return;
        }
        self.retained.extras.insert(key, live.stored.as_extras());
    }

    fn find_queues(&mut self, planner: &Planner<'_>, wanted: &Queues) {
        let is_leaving = |live: &&Live| match wanted.local.get(&live.key) {
            // `spec.clusterQueue` is immutable, so rebinding is a removal and a creation.
            Some(cluster_queue) => live.bound_queue() != Some(cluster_queue),
            None => live.stored.is_applied() && !wanted.contains(&live.key),
        };
        let queues = planner.facts.of_kind(Kind::LocalQueue).chain(planner.facts.of_kind(Kind::ClusterQueue));
        let leaving: Vec<_> = queues.filter(is_leaving).collect();
        if leaving.is_empty() {
            return;
        }
        let mut work: BTreeMap<Key, Vec<&Piece<'_>>> = BTreeMap::new();
        for piece in planner.work().iter().filter(|piece| !piece.is_set_aside) {
            for key in piece.queues() {
                work.entry(key).or_default().push(piece);
            }
        }
        let remembered: BTreeMap<_, _> =
            planner.decisions.draining_queues.iter().map(|entry| (&entry.key, entry)).collect();
        let former = LazyCell::new(|| Former::of(planner.accepted));
        for live in leaving {
            let own = work.remove(&live.key).unwrap_or_default();
            let entry =
                remembered.get(&live.key).map(|entry| (*entry).clone()).or_else(|| begin_draining(&former, live, &own));
            self.find_queue(planner, wanted, live, entry, own);
        }
    }

    fn find_queue(
        &mut self,
        planner: &Planner<'_>,
        wanted: &Queues,
        live: &Live,
        entry: Option<Draining>,
        mut own: Vec<&Piece<'_>>,
    ) {
        let key = &live.key;
        let field = Field::queueing(if key.kind == Kind::LocalQueue { "localQueues" } else { "clusterQueues" });
        if live.stored.is_deleting {
            own.retain(|piece| piece.reservation.is_some());
            return self.wait(field, format!("{key} is being deleted"), &own);
        }
        let fate = match wanted.local.get(key) {
            Some(queue) => format!("{key} moves to ClusterQueue {queue}"),
            None => format!("{key} is no longer in the spec"),
        };
        match entry {
            Some(entry) => {
                // A model's replicas come and go, and it needs its queue for as long as it exists.
                own.retain(|piece| match piece.root.filter(|root| root.integration.is_long_running()) {
                    Some(model) => !planner.is_forced && model.created.min(piece.created) <= entry.cutoff,
                    None => piece.created <= entry.cutoff,
                });
                if !own.is_empty() {
                    self.retain(live, &entry);
                }
                if !wanted.contains(key) {
                    self.closings.push(Closing {
                        leaving: Leaving::Queue(key.clone()),
                        cutoff: entry.cutoff,
                        fate: fate.clone(),
                    });
                }
                // Kept until the queue is gone, so that later work cannot start a second wait.
                self.queues.push(entry);
            }
            // One that cannot be read cannot be remembered, so it is left alone while it has any work.
            None => self.follows_all |= !own.is_empty(),
        }
        if own.is_empty() {
            self.obsolete.push(key.clone());
        }
        self.wait(field, fate, &own);
    }

    fn retain(&mut self, live: &Live, entry: &Draining) {
        if let Some(extras) = &entry.extras {
            self.retained.extras.insert(live.key.clone(), extras.clone());
        }
        if entry.is_explicit {
            self.retained.explicit.insert(live.key.clone());
        }
        match &entry.was {
            RetainedSpec::ClusterQueue(spec) => {
                self.retained
                    .cluster
                    .insert(live.key.name.clone(), ClusterQueue { spec: (**spec).clone(), ..ClusterQueue::default() });
            }
            RetainedSpec::BoundTo(cluster_queue) => {
                self.retained.local.insert(live.key.clone(), cluster_queue.clone());
                if live.is_automatic() {
                    self.retained.automatic.insert(live.key.clone());
                }
            }
        }
    }

    fn find_integration(&mut self, planner: &Planner<'_>, integration: Integration) {
        let is_last_for_pods =
            integration.queues_pods() && !planner.integrations().iter().any(|other| other.queues_pods());
        let leaving = LeavingIntegration { integration, is_last_for_pods };
        let mut own: Vec<_> = planner.work().iter().filter(|piece| leaving.is_needed_by(piece)).collect();
        let remembered = planner.decisions.draining_integrations.get(&integration).copied();
        let Some(cutoff) = remembered.or(own.iter().map(|piece| piece.created).max()) else { return };
        // Without the integration, nothing would release a later workload's quota or ungate its pod.
        own.retain(|piece| piece.created <= cutoff || piece.reservation.is_some() || integration.queues_pods());
        if !own.is_empty() {
            let fate = format!("integration {integration} is no longer in the spec");
            self.wait(Field::queueing("integrations"), fate.clone(), &own);
            self.closings.push(Closing { leaving: Leaving::Integration(leaving), cutoff, fate });
            self.integrations.insert(integration, cutoff);
        }
    }

    /// Kueue would neither start the queued work of a namespace that the chart now excludes, nor see it finish.
    fn find_namespaces(&mut self, planner: &Planner<'_>) {
        let Planner { facts, installation, .. } = planner;
        // Kueue does not start if it is told to manage either of these.
        let may_stay = |namespace: &&String| {
            installation.kueue.mode == Mode::Install
                && !["kube-system", &installation.kueue.namespace].contains(&namespace.as_str())
        };
        for namespace in installation.excluded_namespaces.iter().filter(may_stay) {
            let users = text::list(
                facts.workloads.iter().filter(|work| work.namespace == *namespace && facts.queue_of(work).is_some()),
            );
            if !users.is_empty() {
                self.waits.push(Wait {
                    field: Field::at("spec"),
                    fate: format!("namespace {namespace} is now excluded"),
                    users,
                });
                self.namespaces.insert(namespace.clone());
            }
        }
    }

    fn wait(&mut self, field: Field, fate: String, held: &[&Piece<'_>]) {
        if !held.is_empty() {
            let users =
                format!("{}: {}", text::count(held.len(), "workload"), text::list(Piece::names(held.iter().copied())));
            self.waits.push(Wait { field, fate, users });
        }
    }
}

fn successors(planner: &Planner<'_>, draining: &[Draining]) -> BTreeSet<String> {
    let cluster_queues = |entries: &'_ [Draining]| -> BTreeSet<Key> {
        entries.iter().map(|entry| entry.key.clone()).filter(|key| key.kind == Kind::ClusterQueue).collect()
    };
    let (now, before) = (cluster_queues(draining), cluster_queues(&planner.decisions.draining_queues));
    let mut names = if now.is_disjoint(&before) { BTreeSet::new() } else { planner.decisions.successors.clone() };
    if !now.is_subset(&before) {
        let had = gpus_of(planner.accepted);
        let raised =
            gpus_of(Some(planner.settings)).into_iter().filter(|(place, gpus)| had.get(place).unwrap_or(&0) < gpus);
        names.extend(raised.map(|((name, ..), _)| name.to_owned()));
    }
    names
}

/// By queue, the top of its tree, and flavor.
fn gpus_of(settings: Option<&Settings>) -> BTreeMap<(&str, Option<&str>, &str), u64> {
    let mut gpus = BTreeMap::new();
    for queue in settings.into_iter().flat_map(|settings| &settings.cluster_queues) {
        for share in &queue.quota.gpus {
            let count = match share.quota {
                GpuQuota::Whole => u64::MAX,
                GpuQuota::Borrowed => 0,
                GpuQuota::Exactly(count) => count,
            };
            gpus.insert((queue.name.as_str(), queue.root.as_deref(), share.flavor.as_str()), count);
        }
    }
    gpus
}

/// What the spec in force says of its queues, beyond what their objects show.
struct Former<'a> {
    extras: BTreeMap<Key, Option<&'a Extras>>,
    explicit: BTreeSet<Key>,
}

impl<'a> Former<'a> {
    fn of(accepted: Option<&'a Settings>) -> Self {
        let holders = accepted.into_iter().flat_map(Settings::holders);
        Self {
            extras: accepted.into_iter().flat_map(Settings::entries).map(|entry| (entry.key, entry.extras)).collect(),
            explicit: holders.filter(|holder| holder.quota.is_explicit()).map(|holder| holder.key()).collect(),
        }
    }
}

/// The add-on's hold is lifted, or the queue's work would never run.
fn begin_draining(former: &Former<'_>, live: &Live, work: &[&Piece<'_>]) -> Option<Draining> {
    let was = match live.as_cluster_queue() {
        Some(queue) => RetainedSpec::ClusterQueue(Box::new(queue.declared_spec())),
        None => RetainedSpec::BoundTo(live.bound_queue()?.to_owned()),
    };
    let cutoff = work.iter().map(|piece| piece.created).max()?;
    let key = live.key.clone();
    let selecting = Key { namespace: String::new(), ..key.clone() };
    let mut extras = former.extras.get(&key).or(former.extras.get(&selecting)).copied().flatten().cloned();
    if let Some(Extras(keys)) = &mut extras {
        keys.merge(json!({"spec": {"stopPolicy": null}}));
    }
    let is_explicit = former.explicit.contains(&key);
    Some(Draining { key, cutoff, was, extras, is_explicit })
}
