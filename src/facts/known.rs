//! The facts themselves, and the ways to look one up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::tz::TimeZone;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::meter::Meters;
use crate::api::Integration;
use crate::base::labels;
use crate::capacity::{Fleet, accelerator};
use crate::kueue::MANAGER;
use crate::kueue::event::ObservedEvent;
use crate::kueue::later::Later;
use crate::kueue::live::{Detail, Live};
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::manager::{Manager, ManagerPod};
use crate::kueue::pod_state::PodState;
use crate::kueue::priority::PodPriorityClass;
use crate::kueue::queue::{ClusterQueue, ClusterQueueSpec, Flavor};
use crate::kueue::queue_limits::QueueLimits;
use crate::kueue::submission::Submission;
use crate::kueue::workload::Workload;
use crate::object::{Key, Kind};
use crate::quota::{self, Tree, Usage};

/// `None` means not known, so the checks that need it are skipped.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The minor version of Kubernetes 1.x.
    pub kubernetes_minor: Option<u32>,
    pub fleet: Option<Fleet>,
    /// The add-on states a `gpuCapacity`, so nodes may come from something that is out of sight.
    pub has_stated_capacity: bool,
    pub namespaces: Option<BTreeMap<String, Arc<Namespace>>>,
    /// Each CRD's name, and whether it is ours.
    pub crds: Option<BTreeMap<String, bool>>,
    /// Whether `objects` is complete enough to tell that something is missing from it.
    pub knows_kueue: bool,
    /// Kueue's objects and those that it is installed with, ours or not.
    pub objects: BTreeMap<Key, Arc<Live>>,
    pub manager_pods: Vec<Arc<ManagerPod>>,
    pub workloads: Vec<Arc<Workload>>,
    pub submissions: Vec<Arc<Submission>>,
    pub pods: Option<Vec<Arc<PodState>>>,
    /// Every cluster has some, so none means not known.
    pub pod_priority_classes: Vec<Arc<PodPriorityClass>>,
    pub events: Vec<Arc<ObservedEvent>>,
    /// The queues that go once their work is done.
    pub draining: BTreeSet<Key>,
    /// There is an add-on, and it is not on its way out. Its queues may outlive it, and their limits do not.
    pub has_limits: bool,
    /// For each queue with a limit on run time, the Unix second from which it has had that.
    pub run_time_since: BTreeMap<String, i64>,
    pub meters: Option<Arc<Meters>>,
    /// Those that the add-on names.
    pub accelerators: BTreeSet<String>,
    /// That of the spec last accepted, which the meters follow only a moment later.
    pub time_zone: Option<TimeZone>,
    /// The optional sources that cannot be read now, and why. What was last read of them is above.
    pub unread: BTreeMap<String, String>,
    /// The sources that are served in no version which is read. Each is named as its CRD would be.
    pub unserved: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Namespace {
    pub name: String,
    pub labels: BTreeMap<String, String>,
}

impl Facts {
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Live> {
        self.objects
            .range(Key::cluster(kind, "")..)
            .map(|(_, live)| &**live)
            .take_while(move |live| live.key.kind == kind)
    }

    /// Whether it exists and is not ours.
    pub fn is_foreign(&self, key: &Key) -> bool {
        let is_foreign_crd = || {
            key.kind == Kind::CustomResourceDefinition
                && self.crds.as_ref().and_then(|crds| crds.get(&key.name)) == Some(&false)
        };
        self.objects.get(key).map_or_else(is_foreign_crd, |live| !live.stored.is_ours())
    }

    pub fn cluster_queues(&self) -> impl Iterator<Item = (&str, &ClusterQueue)> {
        self.of_kind(Kind::ClusterQueue).filter_map(|live| Some((live.key.name.as_str(), live.as_cluster_queue()?)))
    }

    pub fn cluster_queue(&self, name: &str) -> Option<&Live> {
        self.objects.get(&Key::cluster(Kind::ClusterQueue, name)).map(|live| &**live)
    }

    pub fn limits(&self, queue: &str) -> Option<&QueueLimits> {
        if self.has_limits { self.cluster_queue(queue)?.limits() } else { None }
    }

    pub fn zone(&self) -> TimeZone {
        self.time_zone.clone().or_else(|| self.meters.as_deref().map(Meters::zone)).unwrap_or(TimeZone::UTC)
    }

    /// Whether the resource counts as GPUs, for hours, budgets and caps.
    pub fn is_accelerator(&self, resource: &str) -> bool {
        accelerator::is_known(resource) || self.accelerators.contains(resource)
    }

    pub fn flavor(&self, name: &str) -> Option<&Flavor> {
        self.objects.get(&Key::cluster(Kind::ResourceFlavor, name))?.as_flavor()
    }

    /// Kueue's own, each with its value.
    pub fn priority_classes(&self) -> impl Iterator<Item = (&str, i64)> {
        self.of_kind(Kind::WorkloadPriorityClass).filter_map(|live| match live.detail {
            Detail::PriorityClass { value } => Some((live.key.name.as_str(), value)),
            _ => None,
        })
    }

    pub fn local_queue(&self, namespace: &str, name: &str) -> Option<&Live> {
        self.objects.get(&Key::namespaced(Kind::LocalQueue, namespace, name)).map(|live| &**live)
    }

    pub fn local_queues_in(&self, namespace: &str) -> impl Iterator<Item = &Live> {
        let from = self.objects.range(Key::namespaced(Kind::LocalQueue, namespace, "")..).map(|(_, live)| &**live);
        from.take_while(move |live| live.key.namespace == namespace)
    }

    /// `None` if the namespace is not known.
    pub fn namespace_matches(&self, namespace: &str, selector: &LabelSelector) -> Option<bool> {
        Some(labels::selects(selector, &self.namespaces.as_ref()?.get(namespace)?.labels))
    }

    /// Whether the namespace may use the queue, as far as is known.
    pub fn is_open(&self, queue: &ClusterQueueSpec, namespace: &str) -> bool {
        queue
            .namespace_selector
            .as_ref()
            .is_some_and(|selector| self.namespace_matches(namespace, selector) != Some(false))
    }

    pub fn workloads_by<'a, K: Ord>(&'a self, key: impl Fn(&'a Workload) -> K) -> BTreeMap<K, Vec<&'a Workload>> {
        let mut grouped: BTreeMap<K, Vec<&Workload>> = BTreeMap::new();
        for workload in &self.workloads {
            grouped.entry(key(workload)).or_default().push(workload);
        }
        grouped
    }

    /// The ClusterQueues in which work holds quota.
    pub fn busy_queues(&self) -> BTreeSet<&str> {
        self.workloads
            .iter()
            .filter_map(|workload| Some(workload.reservation.as_ref()?.cluster_queue.as_str()))
            .collect()
    }

    /// The quota that Kueue admits against. Each of the planned queues and cohorts takes the place of the one of its name.
    pub fn tree<'a>(
        &'a self,
        queues: impl IntoIterator<Item = quota::Member<'a>>,
        cohorts: impl IntoIterator<Item = quota::Member<'a>>,
    ) -> Tree {
        Tree::new(self.members(Kind::ClusterQueue, queues), self.members(Kind::Cohort, cohorts))
    }

    pub fn later(&self, tree: &Tree, now: i64) -> Later {
        Later::new(tree, now, |name| {
            self.cluster_queue(name).filter(|live| self.has_limits && live.stored.is_ours())?.as_cluster_queue()
        })
    }

    fn members<'a>(
        &'a self,
        kind: Kind,
        planned: impl IntoIterator<Item = quota::Member<'a>>,
    ) -> impl Iterator<Item = quota::Member<'a>> {
        let mut members: BTreeMap<_, _> = planned.into_iter().map(|member| (member.name, member)).collect();
        for live in self.of_kind(kind) {
            if !members.contains_key(live.key.name.as_str())
                && let Some(member) = live.member()
            {
                members.insert(member.name, member);
            }
        }
        members.into_values()
    }

    pub fn usage(&self, tree: &Tree) -> Usage {
        let mut usage = Usage::default();
        for reservation in self.workloads.iter().filter_map(|workload| workload.reservation.as_ref()) {
            if let Some(queue) = tree.queue(&reservation.cluster_queue) {
                for (account, amount) in &reservation.usage {
                    tree.charge(&mut usage, queue, account, *amount);
                }
            }
        }
        usage
    }

    /// The ClusterQueue that a LocalQueue leads to.
    pub fn bound_queue(&self, namespace: &str, local_queue: &str) -> Option<&str> {
        self.local_queue(namespace, local_queue)?.bound_queue()
    }

    /// The ClusterQueue that a workload runs in or waits for.
    pub fn queue_of<'a>(&'a self, workload: &'a Workload) -> Option<&'a str> {
        workload.reserved_in().or_else(|| self.bound_queue(&workload.namespace, &workload.local_queue))
    }

    pub fn manager(&self) -> Option<(&Live, &Manager)> {
        let managers = self.of_kind(Kind::Deployment).filter_map(|live| match &live.detail {
            Detail::Manager(manager) => Some((live, &**manager)),
            _ => None,
        });
        managers.min_by_key(|(live, _)| live.key.name != MANAGER)
    }

    /// The Configuration that the manager's newest pods read, and where it was found.
    pub fn configuration(&self) -> Option<(&Key, &LiveConfiguration)> {
        let (live, manager) = self.manager()?;
        let mounted = self.configurations().find(|(key, _)| manager.config_maps.contains(&key.name));
        mounted.or(Some(&live.key).zip(manager.setup_keys.as_ref()))
    }

    pub fn running_integrations(&self) -> Option<BTreeSet<Integration>> {
        self.configuration().map(|(_, running)| running.integrations())
    }

    pub fn configurations(&self) -> impl Iterator<Item = (&Key, &LiveConfiguration)> {
        self.of_kind(Kind::ConfigMap).filter_map(|live| match &live.detail {
            Detail::Configuration(running) => Some((&live.key, &**running)),
            _ => None,
        })
    }
}
