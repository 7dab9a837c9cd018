//! The way from a label to a ClusterQueue, and whether that could ever admit a demand.
//!
//! Nothing here looks at other work, so it costs the same however much of that there is.

use std::borrow::Cow;
use std::collections::BTreeSet;

use ahash::HashMap;

use super::flavors::{self, Flavors};
use super::way::Way;
use super::why::{Asker, Entry, Obstacle, Stop};
use crate::api::Integration;
use crate::base::Duration;
use crate::facts::Facts;
use crate::kueue::Version;
use crate::kueue::claims::Claims;
use crate::kueue::later::Later;
use crate::kueue::live::Live;
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::queue::{ClusterQueue, Flavor};
use crate::kueue::submission::Submission;
use crate::kueue::workload::Workload;
use crate::object::Kind;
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
    /// In Unix seconds.
    pub now: i64,
    pub tree: Tree,
    pub configuration: Option<&'a LiveConfiguration>,
    /// Whether Kueue is known to admit work as if it had no resource claims.
    pub(super) ignores_claims: bool,
    pub(super) gang_timeout: Option<Duration>,
    pub(super) later: Later,
    /// By namespace and name.
    ways: HashMap<(&'a str, &'a str), Way<'a>>,
    tests_sibling_keys: bool,
    integrations: Option<BTreeSet<Integration>>,
    unqueued_namespaces: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub name: &'a str,
    pub id: NodeId,
    pub live: &'a ClusterQueue,
}

impl<'a> Queue<'a> {
    fn new(live: &'a Live, id: NodeId) -> Option<Self> {
        Some(Self { name: &live.key.name, id, live: live.as_cluster_queue()? })
    }
}

impl<'a> Queues<'a> {
    pub fn new(facts: &'a Facts, access: Access, unqueued_namespaces: BTreeSet<String>, now: i64) -> Self {
        let configuration = facts.configuration().map(|(_, configuration)| configuration);
        let integrations = configuration.map(LiveConfiguration::integrations);
        let running = configuration
            .zip(facts.manager())
            .map(|(configuration, (_, manager))| (configuration.with_gates(&manager.flagged_gates), manager));
        let tree = facts.tree([], []);
        let way = |local: &'a Live| ((local.key.namespace.as_str(), local.key.name.as_str()), Way::new(facts, local));
        Self {
            facts,
            access,
            now,
            later: facts.later(&tree, now),
            tree,
            configuration,
            ignores_claims: running.as_ref().is_some_and(|(running, manager)| {
                manager.version.is_some_and(|version| !running.looks_at_claims(version))
            }),
            gang_timeout: running.and_then(|(running, manager)| running.gang_timeout(manager.assumed_version())),
            ways: facts.of_kind(Kind::LocalQueue).map(way).collect(),
            tests_sibling_keys: facts
                .manager()
                .and_then(|(_, manager)| manager.version)
                .is_some_and(Version::tests_sibling_keys),
            integrations,
            unqueued_namespaces,
        }
    }

    pub fn lacks_kueue(&self) -> bool {
        self.access == Access::Cluster && self.facts.manager().is_none() && self.tree.queues().next().is_none()
    }

    pub fn is_kueue_down(&self) -> bool {
        self.facts.manager().is_some_and(|(_, manager)| manager.available == 0)
    }

    /// Whether Kueue looks at a submission that names a queue.
    pub(super) fn takes_up<'w>(&self, work: &'w Submission) -> Result<(), Entry<'w>> {
        let managed = self.configuration.and_then(LiveConfiguration::namespace_selector);
        let is_managed = managed.and_then(|selector| self.facts.namespace_matches(&work.namespace, selector));
        if self.unqueued_namespaces.contains(&work.namespace) || is_managed == Some(false) {
            Err(Entry::NamespaceNotQueued(work))
        } else if self.integrations.as_ref().is_some_and(|queued| !queued.contains(&work.integration)) {
            Err(Entry::IntegrationDisabled(work))
        } else if work.parent.is_none() && work.model().is_some_and(|model| !model.is_taken_up) {
            Err(Entry::NotTakenUp)
        } else {
            Ok(())
        }
    }

    /// The ClusterQueue behind a LocalQueue, if it can be seen and read, or what is in the way for good.
    pub(super) fn route(&self, namespace: &'a str, name: &'a str) -> Result<Option<Queue<'a>>, Obstacle<'a>> {
        let way = match self.ways.get(&(namespace, name)) {
            Some(way) => way,
            None if self.access == Access::Submissions => return Ok(None),
            None => return Err(Obstacle::QueueNotFound { namespace, queue: name }),
        };
        let queue = match way.cluster.and_then(|live| Queue::new(live, way.id(&self.tree)?)) {
            Some(queue) => self.if_open(queue, way.is_open(self.facts), namespace)?,
            None => None,
        };
        match way.stop() {
            None | Some(Obstacle::QueueInactive { stop: Stop::Held, .. }) => Ok(queue),
            Some(stop) => Err(stop),
        }
    }

    /// As [`Self::route`], for callers that have no use for the obstacle.
    pub(super) fn route_of(&self, workload: &'a Workload) -> Option<Queue<'a>> {
        self.route(&workload.namespace, &workload.local_queue).ok()?
    }

    pub(super) fn way<'s>(&'s self, namespace: &'s str, name: &'s str) -> Option<&'s Way<'s>> {
        self.ways.get(&(namespace, name))
    }

    /// As [`Facts::queue_of`], for callers that go through all the work.
    pub fn queue_of<'s>(&'s self, workload: &'s Workload) -> Option<&'s str> {
        workload.reserved_in().or_else(|| self.way(&workload.namespace, &workload.local_queue)?.local.bound_queue())
    }

    pub(super) fn stop<'s>(&'s self, namespace: &'s str, name: &'s str) -> Option<Obstacle<'s>> {
        self.way(namespace, name)?.stop()
    }

    /// For work whose LocalQueue may not exist yet.
    pub(super) fn open_queue(&self, live: &'a Live, namespace: &'a str) -> Result<Option<Queue<'a>>, Obstacle<'a>> {
        let Some(queue) = self.tree.queue(&live.key.name).and_then(|id| Queue::new(live, id)) else { return Ok(None) };
        self.if_open(queue, self.facts.is_open(&queue.live.spec, namespace), namespace)
    }

    /// `None` if it is open and its quota cannot be read.
    fn if_open(&self, queue: Queue<'a>, is_open: bool, namespace: &'a str) -> Result<Option<Queue<'a>>, Obstacle<'a>> {
        if !is_open {
            return Err(Obstacle::QueueClosed { namespace, queue: queue.name });
        }
        Ok(self.tree.is_known(queue.id).then_some(queue))
    }

    /// What Kueue charges for what pods ask for; `None` if only Kueue can tell.
    pub(super) fn charge<'d>(&self, asked: &'d Demand) -> Option<Cow<'d, Demand>> {
        self.configuration.map_or(Some(Cow::Borrowed(asked)), |configuration| configuration.charge(asked))
    }

    pub(super) fn charge_of<'w>(&self, workload: &'w Workload) -> Option<Cow<'w, Demand>> {
        match workload.claims {
            _ if workload.is_charged => Some(Cow::Borrowed(&workload.demand)),
            Claims::Present | Claims::Rejected(_) if !self.ignores_claims => None,
            _ => self.charge(&workload.demand),
        }
    }

    /// Why Kueue would turn a Workload down even with its whole cohort idle.
    pub(super) fn turns_down<'s>(
        &'s self,
        queue: Option<Queue<'s>>,
        workload: &'s Workload,
        asker: Asker,
    ) -> Option<Obstacle<'s>> {
        if let Some(fault) = workload.claims.certain_fault(queue.is_some_and(|queue| queue.live.spec.is_strict())) {
            return Some(Obstacle::ClaimRejected { fault, pending_message: workload.pending_message.as_deref()? });
        }
        if let Some(words) = workload.says(&["resources validation failed", "LimitRange constraints"]) {
            return Some(Obstacle::RequestsRejected(words));
        }
        self.never_fits(queue?, &*self.charge_of(workload)?, asker)
    }

    /// Why the queue could not admit the charge even with its whole cohort idle, now or in any window.
    pub(super) fn never_fits<'s>(&'s self, queue: Queue<'s>, demand: &Demand, asker: Asker) -> Option<Obstacle<'s>> {
        let obstacle = self.does_not_fit(self.flavors(queue), demand, asker)?;
        if self.fits_from(queue, demand).is_some() { None } else { Some(obstacle) }
    }

    /// When a window brings the quota that it needs, if it fits only then.
    pub(super) fn awaited_window(&self, queue: Queue<'_>, demand: &Demand) -> Option<i64> {
        if !self.later.changes(&self.tree, queue.id) || self.could_fit(self.flavors(queue), demand) {
            return None;
        }
        self.fits_from(queue, demand)
    }

    pub(super) fn window_awaited_by(&self, queue: Queue<'_>, workload: &Workload) -> Option<i64> {
        self.awaited_window(queue, &*self.charge_of(workload)?)
    }

    fn fits_from(&self, queue: Queue<'_>, demand: &Demand) -> Option<i64> {
        self.later_flavors(queue).find(|(_, then)| self.could_fit(*then, demand)).map(|(at, _)| at)
    }

    fn could_fit(&self, flavors: Flavors<'_>, demand: &Demand) -> bool {
        self.does_not_fit(flavors, demand, Asker::Work).is_none()
    }

    fn does_not_fit<'s>(&'s self, flavors: Flavors<'s>, demand: &Demand, asker: Asker) -> Option<Obstacle<'s>> {
        let Flavors { tree, queue: id, .. } = flavors;
        let is_uncovered = |resource: &&str| {
            *resource != PODS
                && !tree.quotas(id).any(|(account, _)| *account.resource == **resource)
                && self.configuration.is_some_and(|configuration| configuration.demands_quota_for(resource))
        };
        let queue = tree.name(id);
        if let Some(resource) = demand.amounts.iter().map(|(resource, _)| &**resource).find(is_uncovered) {
            return Some(Obstacle::ResourceNotCovered { asker, queue, resource: resource.to_owned() });
        }
        if let Some(flavors) = flavors.ruled_out(demand) {
            return Some(Obstacle::NoMatchingFlavor { queue, flavors });
        }
        let Err(Misfit::Short(shortages)) = tree.fit(&Usage::IDLE, id, demand, |name| flavors.allow(demand, name))
        else {
            return None;
        };
        Some(Obstacle::ExceedsQuota {
            asker,
            queue,
            closest: shortages.into_iter().max_by_key(|shortage| shortage.balance.reach)?.into(),
            may_borrow: tree.cohort(id).is_some(),
        })
    }

    /// Without the flavors that are held.
    pub(super) fn fit_now(&self, usage: &Usage, queue: Queue<'_>, demand: &Demand) -> Result<(), Misfit<'_>> {
        self.tree.fit(usage, queue.id, demand, |flavor| !self.is_held(flavor) && self.allows(queue, demand, flavor))
    }

    pub(super) fn is_held(&self, flavor: &str) -> bool {
        self.facts.flavor(flavor).is_some_and(|own| own.hold.is_some())
    }

    /// The flavor of its scarcest group that Kueue would give it now: the first that it fits.
    pub(super) fn first_fit(&self, usage: &Usage, queue: Queue<'_>, demand: &Demand) -> Option<&'a Flavor> {
        if demand.is_divisible() {
            return None;
        }
        let scarcest = self.tree.groups_for(queue.id, demand).next_back()?;
        let fits = |chosen: &&str| {
            let is_left = |name: &str| name == *chosen || flavors::names(scarcest).all(|own| own != name);
            self.tree.fit(usage, queue.id, demand, |name| is_left(name) && self.allows(queue, demand, name)).is_ok()
        };
        self.facts.flavor(flavors::names(scarcest).filter(|name| !self.is_held(name)).find(fits)?)
    }

    /// How many more times the queue could hold the demand beside `usage`; `None` if nothing limits that.
    pub(super) fn most_copies_now(&self, usage: &Usage, queue: Queue<'_>, demand: &Demand) -> Option<u64> {
        let allows = |flavor: &str| !self.is_held(flavor) && self.allows(queue, demand, flavor);
        self.tree.most_copies(usage, queue.id, demand, allows)?.try_into().ok()
    }

    /// With its cohort idle and no flavor held, now or in any window.
    pub(super) fn most_copies_ever(&self, queue: Queue<'_>, demand: &Demand) -> Option<u64> {
        let copies =
            |own: Flavors<'_>| own.tree.most_copies(&Usage::IDLE, own.queue, demand, |name| own.allow(demand, name));
        let later = self.later_flavors(queue).filter_map(|(_, then)| copies(then));
        later.fold(copies(self.flavors(queue))?, u128::max).try_into().ok()
    }

    /// With its cohort idle, before any window changes its quota.
    pub(super) fn most_copies_today(&self, queue: Queue<'_>, demand: &Demand) -> Option<u64> {
        self.tree.most_copies(&Usage::IDLE, queue.id, demand, |name| self.allows(queue, demand, name))?.try_into().ok()
    }

    pub(super) fn allows(&self, queue: Queue<'_>, demand: &Demand, flavor: &str) -> bool {
        self.flavors(queue).allow(demand, flavor)
    }

    fn later_flavors(&self, queue: Queue<'_>) -> impl Iterator<Item = (i64, Flavors<'_>)> {
        let now = self.flavors(queue);
        self.later.of(&self.tree, queue.id).map(move |(from, tree, queue)| (from, Flavors { tree, queue, ..now }))
    }

    pub(super) fn flavors(&self, queue: Queue<'_>) -> Flavors<'_> {
        Flavors { facts: self.facts, tree: &self.tree, queue: queue.id, tests_sibling_keys: self.tests_sibling_keys }
    }
}
