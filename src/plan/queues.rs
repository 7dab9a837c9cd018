//! A set of Kueue's queues and what they refer to, as the stages of a plan hand it on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::facts::Facts;
use crate::kueue::DEFAULT_QUEUE;
use crate::kueue::queue::{self, ClusterQueue, CohortSpec};
use crate::object::{Extras, Key, Kind, Manifest};
use crate::quota::{Member, Tree};

#[derive(Clone, Debug, Default)]
pub struct Queues {
    /// What the queues refer to: flavors and the like.
    pub dependencies: BTreeMap<Key, Manifest>,
    pub cohorts: BTreeMap<String, CohortSpec>,
    pub cluster: BTreeMap<String, ClusterQueue>,
    /// Each LocalQueue's ClusterQueue.
    pub local: BTreeMap<Key, String>,
    /// The LocalQueues that exist only because work names them.
    pub automatic: BTreeSet<Key>,
    pub extras: BTreeMap<Key, Extras>,
    /// The ClusterQueues and cohorts whose quota is never cut.
    pub explicit: BTreeSet<Key>,
}

impl Queues {
    pub fn contains(&self, key: &Key) -> bool {
        match key.kind {
            Kind::Cohort => self.cohorts.contains_key(&key.name),
            Kind::ClusterQueue => self.cluster.contains_key(&key.name),
            Kind::LocalQueue => self.local.contains_key(key),
            _ => self.dependencies.contains_key(key),
        }
    }

    pub fn remove(&mut self, key: &Key) {
        match key.kind {
            Kind::Cohort => drop(self.cohorts.remove(&key.name)),
            Kind::ClusterQueue => drop(self.cluster.remove(&key.name)),
            Kind::LocalQueue => drop(self.local.remove(key)),
            _ => drop(self.dependencies.remove(key)),
        }
    }

    /// The namespaces whose `default` LocalQueue takes unlabelled work. An automatic one does not.
    pub fn capturing_namespaces(&self, facts: &Facts) -> BTreeSet<String> {
        let live = facts.of_kind(Kind::LocalQueue).filter(|live| !live.is_automatic()).map(|live| &live.key);
        let declared = self.local.keys().filter(|key| !self.automatic.contains(key));
        declared.chain(live).filter(|key| key.name == DEFAULT_QUEUE).map(|key| key.namespace.clone()).collect()
    }

    pub fn members(&self) -> impl Iterator<Item = Member<'_>> {
        self.cluster.iter().map(|(name, queue)| queue.spec.member(name))
    }

    pub fn cohort_members(&self) -> impl Iterator<Item = Member<'_>> {
        self.cohorts.iter().map(|(name, cohort)| cohort.member(name))
    }

    pub fn cut_as_in(self, tree: &Tree) -> Self {
        let cluster = self.cluster.into_iter().map(|(name, queue)| (name.clone(), queue.cut_as_in(tree, &name)));
        let cohorts = self.cohorts.into_iter().map(|(name, cohort)| (name.clone(), cohort.cut_as_in(tree, &name)));
        Self { cluster: cluster.collect(), cohorts: cohorts.collect(), ..self }
    }

    /// In the order in which they are applied.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        (self.cohorts.keys().map(|name| Key::cluster(Kind::Cohort, name)))
            .chain(self.dependencies.keys().cloned())
            .chain(self.cluster.keys().map(|name| Key::cluster(Kind::ClusterQueue, name)))
            .chain(self.local.keys().cloned())
    }

    pub fn manifest(&self, key: &Key) -> Option<Manifest> {
        let manifest = match key.kind {
            Kind::Cohort => self.cohorts.get(&key.name)?.manifest(&key.name),
            Kind::ClusterQueue => self.cluster.get(&key.name)?.manifest(&key.name),
            Kind::LocalQueue => queue::local_queue(key.clone(), self.local.get(key)?, self.automatic.contains(key)),
            _ => self.dependencies.get(key)?.clone(),
        };
        Some(manifest.with(self.extras.get(key)))
    }

    pub fn manifests(&self) -> Vec<Arc<Manifest>> {
        self.keys().filter_map(|key| self.manifest(&key)).map(Arc::new).collect()
    }
}
