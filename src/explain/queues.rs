//! The way from a label to a ClusterQueue, and whether that could ever admit a demand.
//!
//! Nothing here looks at other work, so it costs the same however much of that there is.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::why::{Asker, Stop, Why};
use crate::api::Integration;
use crate::base::Duration;
use crate::facts::Facts;
use crate::kueue::claims::Claims;
use crate::kueue::live::{Activity, Live};
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::queue::ClusterQueue;
use crate::kueue::submission::Submission;
use crate::kueue::workload::Workload;
use crate::object::{Key, Kind};
use crate::quota::{Demand, Misfit, NodeId, PODS, Tree, Usage};

/// How much of the cluster the facts hold. What is out of sight is never taken for missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Not even the LocalQueues and Workloads of the work's namespace.
    Submissions,
    Namespace,
    /// All queues and Workloads, and not all that they refer to.
    Queues,
    Cluster,
}

pub struct Queues<'a> {
    pub facts: &'a Facts,
    pub access: Access,
    pub tree: Tree,
    pub configuration: Option<&'a LiveConfiguration>,
    /// Whether Kueue is known to admit work as if it had no resource claims.
    pub(super) ignores_claims: bool,
    pub(super) gang_timeout: Option<Duration>,
    integrations: Option<BTreeSet<Integration>>,
    unqueued_namespaces: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub name: &'a str,
    pub id: NodeId,
    pub live: &'a ClusterQueue,
}

impl<'a> Queues<'a> {
    pub fn new(facts: &'a Facts, access: Access, unqueued_namespaces: BTreeSet<String>) -> Self {
        let configuration = facts.configuration().map(|(_, configuration)| configuration);
        let integrations = configuration.map(LiveConfiguration::integrations);
        let running = configuration
            .zip(facts.manager())
            .map(|(configuration, (_, manager))| (configuration.with_gates(&manager.flagged_gates), manager));
        Self {
            facts,
            access,
            tree: facts.tree([], []),
            configuration,
            ignores_claims: running.as_ref().is_some_and(|(running, manager)| {
                manager.version.is_some_and(|version| !running.looks_at_claims(version))
            }),
            gang_timeout: running.and_then(|(running, manager)| running.gang_timeout(manager.assumed_version())),
            integrations,
            unqueued_namespaces,
        }
    }

    pub fn lacks_kueue(&self) -> bool {
        self.access == Access::Cluster && self.facts.manager().is_none() && self.tree.queues().next().is_none()
    }

    /// Whether Kueue looks at a submission that names a queue.
    pub(super) fn takes_up<'w>(&self, work: &'w Submission) -> Result<(), Why<'w>> {
        let managed = self.configuration.and_then(LiveConfiguration::namespace_selector);
        let is_managed = managed.and_then(|selector| self.facts.namespace_matches(&work.namespace, selector));
        if self.unqueued_namespaces.contains(&work.namespace) || is_managed == Some(false) {
            Err(Why::NamespaceNotQueued(work))
        } else if self.integrations.as_ref().is_some_and(|queued| !queued.contains(&work.integration)) {
            Err(Why::IntegrationDisabled(work))
        } else if work.parent.is_none() && work.model().is_some_and(|model| !model.is_taken_up) {
            Err(Why::NotTakenUp)
        } else {
            Ok(())
        }
    }

    /// The ClusterQueue behind a LocalQueue, if it can be seen and read, or what is in the way.
    pub(super) fn route(&self, namespace: &'a str, name: &'a str) -> Result<Option<Queue<'a>>, Why<'a>> {
        let local = match self.facts.local_queue(namespace, name) {
            Some(local) => local,
            None if self.access == Access::Submissions => return Ok(None),
            None => return Err(Why::QueueNotFound { namespace, queue: name }),
        };
        let cluster = local.bound_queue().and_then(|name| self.facts.cluster_queue(name));
        let queue = self.open_queue(cluster, namespace)?;
        cluster.into_iter().chain([local]).try_for_each(is_active)?;
        Ok(queue)
    }

    pub(super) fn open_queue(&self, live: Option<&'a Live>, namespace: &'a str) -> Result<Option<Queue<'a>>, Why<'a>> {
        let read = |live: &'a Live| {
            Some(Queue { name: &live.key.name, id: self.tree.queue(&live.key.name)?, live: live.as_cluster_queue()? })
        };
        match live.and_then(read) {
            Some(queue) if !self.facts.is_open(&queue.live.spec, namespace) => {
                Err(Why::QueueClosed { namespace, queue: queue.name })
            }
            queue => Ok(queue.filter(|queue| self.tree.is_known(queue.id))),
        }
    }

    /// What Kueue charges for what pods ask for; `None` if only Kueue can tell.
    pub(super) fn charge<'d>(&self, asked: &'d Demand) -> Option<Cow<'d, Demand>> {
        self.configuration.map_or(Some(Cow::Borrowed(asked)), |configuration| configuration.charge(asked))
    }

    pub(super) fn charge_of<'w>(&self, workload: &'w Workload) -> Option<Cow<'w, Demand>> {
        match workload.claims {
            _ if workload.is_charged => Some(Cow::Borrowed(&workload.demand)),
            Claims::Some | Claims::Rejected(_) if !self.ignores_claims => None,
            _ => self.charge(&workload.demand),
        }
    }

    /// Why the queue could not admit the charge even with its whole cohort idle.
    pub(super) fn never_fits<'s>(&'s self, queue: Queue<'s>, demand: &Demand, asker: Asker) -> Option<Why<'s>> {
        let is_uncovered = |resource: &&str| {
            *resource != PODS
                && !self.tree.quotas(queue.id).any(|(account, _)| *account.resource == **resource)
                && self.configuration.is_some_and(|configuration| configuration.demands_quota_for(resource))
        };
        if let Some(resource) = demand.amounts.iter().map(|(resource, _)| &**resource).find(is_uncovered) {
            return Some(Why::ResourceNotCovered { asker, queue: queue.name, resource: resource.to_owned() });
        }
        match self.fit(&Usage::IDLE, queue, demand).err()? {
            Misfit::NoFlavor(flavors) => Some(Why::NoMatchingFlavor { queue: queue.name, flavors }),
            Misfit::Short(shortages) => Some(Why::ExceedsQuota {
                asker,
                queue: queue.name,
                closest: shortages.into_iter().max_by_key(|shortage| shortage.balance.reach)?.into(),
                may_borrow: self.tree.cohort(queue.id).is_some(),
            }),
        }
    }

    pub(super) fn fit(&self, usage: &Usage, queue: Queue<'_>, demand: &Demand) -> Result<(), Misfit<'_>> {
        self.tree.fit(usage, queue.id, demand, |flavor| self.allows(demand, flavor))
    }

    /// Whether the demand's selector and affinity leave it the flavor's nodes.
    pub(super) fn allows(&self, demand: &Demand, flavor: &str) -> bool {
        let live = self.facts.objects.get(&Key::cluster(Kind::ResourceFlavor, flavor));
        live.and_then(|live| live.as_flavor()).is_none_or(|flavor| demand.accepts(&flavor.node_labels))
    }
}

fn is_active(queue: &Live) -> Result<(), Why<'_>> {
    let stop = match &queue.activity {
        _ if queue.stored.is_deleting => Stop::Deleting,
        Some(Activity::Held) => Stop::Held,
        Some(Activity::Inactive(why)) => Stop::Broken(why),
        Some(Activity::Active | Activity::Unseen) | None => return Ok(()),
    };
    Err(Why::QueueInactive { queue: &queue.key, stop })
}
