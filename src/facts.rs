//! What is known about a cluster at one moment. Watches, one round of lists and files all fill it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::capacity::Fleet;
use crate::kueue::configuration::Running;
use crate::kueue::live::{Detail, Live, Manager, ManagerPod};
use crate::kueue::workload::Workload;
use crate::object::{Key, Kind};

/// `None` means not known, so the checks that need it are skipped.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The minor version of Kubernetes 1.x.
    pub kubernetes_minor: Option<u32>,
    pub fleet: Option<Fleet>,
    pub namespaces: Option<BTreeMap<String, Arc<Namespace>>>,
    /// Each CRD's name, and whether it is ours.
    pub crds: Option<BTreeMap<String, bool>>,
    /// Whether `objects` is complete enough to tell that something is missing from it.
    pub knows_kueue: bool,
    /// Kueue's objects and those that it is installed with, ours or not.
    pub objects: BTreeMap<Key, Arc<Live>>,
    pub manager_pods: Vec<Arc<ManagerPod>>,
    pub workloads: Vec<Arc<Workload>>,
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

    /// The ClusterQueue that a LocalQueue leads to.
    pub fn bound_queue(&self, namespace: &str, local_queue: &str) -> Option<&str> {
        self.objects.get(&Key::namespaced(Kind::LocalQueue, namespace, local_queue))?.bound_queue()
    }

    /// The ClusterQueue that a workload runs in or waits for.
    pub fn queue_of<'a>(&'a self, workload: &'a Workload) -> Option<&'a str> {
        let reserved = workload.reservation.as_ref().map(|reservation| reservation.cluster_queue.as_str());
        reserved.or_else(|| self.bound_queue(&workload.namespace, &workload.local_queue))
    }

    pub fn manager(&self) -> Option<(&Live, &Manager)> {
        self.of_kind(Kind::Deployment).find_map(|live| match &live.detail {
            Detail::Manager(manager) => Some((live, manager)),
            _ => None,
        })
    }

    /// The Configuration that the manager's newest pods read, and its ConfigMap.
    pub fn configuration(&self) -> Option<(&Key, &Running)> {
        let (_, manager) = self.manager()?;
        self.configurations().find(|(key, _)| manager.config_maps.contains(&key.name))
    }

    pub fn configurations(&self) -> impl Iterator<Item = (&Key, &Running)> {
        self.of_kind(Kind::ConfigMap).filter_map(|live| match &live.detail {
            Detail::Configuration(running) => Some((&live.key, running)),
            _ => None,
        })
    }
}
