//! The quota that windows will give. Work that fits it is not stuck.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::queue::{ClusterQueue, ResourceGroup, in_flavor};
use super::queue_limits::LaterQuota;
use crate::base::{Quantity, calendar, text};
use crate::quota::{Account, Group, NodeId, Quota, Tree, flavor_name};

/// In all the trees together. It bounds memory where a great many queues have windows of their own.
const MOST_NODES: usize = 8192;

/// The quota trees to come, each worked out when it is first asked for.
pub struct Later {
    roots: BTreeMap<NodeId, Root>,
    most_moments: usize,
}

#[derive(Default)]
struct Root {
    members: Vec<NodeId>,
    quotas: BTreeMap<NodeId, Vec<LaterQuota>>,
    /// These are at the cluster's ceiling already, so no window makes more of them.
    cut: BTreeSet<Account>,
    trees: OnceCell<Vec<(i64, Tree)>>,
}

impl Later {
    /// `ours` finds a ClusterQueue of the add-on by its name.
    pub fn new<'a>(tree: &Tree, now: i64, ours: impl Fn(&str) -> Option<&'a ClusterQueue>) -> Self {
        let mut roots: BTreeMap<_, Root> = BTreeMap::new();
        for (id, queue) in tree.queues().filter_map(|id| Some((id, ours(tree.name(id))?))) {
            for later in queue.limits.iter().flat_map(|own| &own.later_quotas).filter(|later| !later.has_ended(now)) {
                roots.entry(tree.root(id)).or_default().quotas.entry(id).or_default().push(later.clone());
            }
        }
        for id in tree.queues().chain(tree.cohorts()) {
            let Some(root) = roots.get_mut(&tree.root(id)) else { continue };
            root.members.push(id);
            if tree.is_queue(id)
                && let Some(queue) = ours(tree.name(id))
            {
                root.cut.extend(queue.declared.iter().map(|(flavor, quota)| Account::new(flavor, &quota.name)));
            }
        }
        let nodes: usize = roots.values().map(|root| root.members.len()).sum();
        Self { roots, most_moments: MOST_NODES.div_ceil(nodes.max(1)) }
    }

    pub fn changes(&self, tree: &Tree, queue: NodeId) -> bool {
        self.roots.contains_key(&tree.root(queue))
    }

    /// Each moment at which a window in its cohort changes a quota, with the tree then and the queue in that.
    pub fn of<'s>(&'s self, tree: &'s Tree, queue: NodeId) -> impl Iterator<Item = (i64, &'s Tree, NodeId)> {
        let root = self.roots.get(&tree.root(queue)).into_iter();
        let trees = root.flat_map(move |root| root.trees.get_or_init(|| root.unfold(tree, self.most_moments)));
        trees.filter_map(move |(from, then)| Some((*from, then, then.queue(tree.name(queue))?)))
    }

    /// Until when those are all the changes. A queue tells of each window only the next time that it opens.
    pub fn whole_until(&self, tree: &Tree, queue: NodeId) -> Option<i64> {
        let root = self.roots.get(&tree.root(queue))?;
        let ends = root.quotas.values().flatten().filter_map(|later| Some(later.until?.as_second()));
        ends.chain(root.moments().into_iter().nth(self.most_moments)).min()
    }
}

impl Root {
    fn moments(&self) -> BTreeSet<i64> {
        self.quotas.values().flatten().map(|later| later.from.as_second()).collect()
    }

    fn unfold(&self, tree: &Tree, most_moments: usize) -> Vec<(i64, Tree)> {
        let at = |moment: i64| {
            let groups_of = |node: NodeId| {
                let mut groups = tree.groups(node).to_vec();
                if let Some(later) = self.quotas.get(&node).and_then(|own| LaterQuota::in_force(own, moment)) {
                    later.apply(&mut groups);
                }
                groups
            };
            (moment, tree.part(&self.members, groups_of, &self.cut))
        };
        self.moments().into_iter().take(most_moments).map(at).collect()
    }
}

impl LaterQuota {
    pub fn new(from: i64, until: Option<i64>, jobs: Option<u64>, [now, then]: [&[ResourceGroup]; 2]) -> Self {
        let now = by_flavor(now);
        let mut flavors = by_flavor(then);
        let none = Quota { borrowing: Some(Quantity::ZERO), ..Quota::default() };
        for (flavor, quotas) in &now {
            flavors.entry(flavor.clone()).or_insert_with(|| quotas.keys().map(|name| (name.clone(), none)).collect());
        }
        flavors.retain(|flavor, quotas| {
            quotas.retain(|resource, quota| now.get(flavor).and_then(|own| own.get(resource)) != Some(quota));
            !quotas.is_empty()
        });
        Self { from: calendar::timestamp(from), until: until.map(calendar::timestamp), jobs, flavors }
    }

    pub fn in_force(all: &[Self], moment: i64) -> Option<&Self> {
        all.iter().rfind(|later| later.from.as_second() <= moment && !later.has_ended(moment))
    }

    fn has_ended(&self, moment: i64) -> bool {
        self.until.is_some_and(|until| until.as_second() <= moment)
    }

    fn apply(&self, groups: &mut Vec<Group>) {
        for (flavor, quotas) in &self.flavors {
            let mut changed: Vec<_> = quotas.iter().map(|(name, quota)| (Account::new(flavor, name), *quota)).collect();
            let is_changed = |(account, _): &(Account, Quota)| quotas.contains_key(&*account.resource);
            if let Some(own) = groups.iter_mut().flatten().find(|own| flavor_name(own) == flavor) {
                own.retain(|quota| !is_changed(quota));
                own.append(&mut changed);
            } else if let Some(group) = groups.iter_mut().find(|group| group.iter().flatten().any(is_changed)) {
                group.push(changed);
            } else {
                groups.push(vec![changed]);
            }
        }
    }

    /// "16 nvidia.com/gpu and 2 jobs". Empty if it changes nothing.
    pub fn words(&self, jobs_now: Option<u64>) -> String {
        let mut changes = Vec::new();
        for (flavor, quotas) in &self.flavors {
            for (resource, quota) in quotas {
                let is_unlimited = quota.is_unlimited(&Account::new(flavor, resource));
                let amount = if is_unlimited { "unlimited".to_owned() } else { quota.nominal.to_string() };
                let borrowing = match quota.borrowing {
                    Some(limit) if limit > Quantity::ZERO => format!(" (borrowing up to {limit})"),
                    _ => String::new(),
                };
                changes.push(format!("{amount} {}{}{borrowing}", text::name(resource), in_flavor(flavor)));
            }
        }
        if self.jobs != jobs_now {
            changes.push(self.jobs.map_or_else(|| "unlimited jobs".to_owned(), |cap| text::count(cap, "job")));
        }
        text::list(changes)
    }
}

fn by_flavor(groups: &[ResourceGroup]) -> BTreeMap<String, BTreeMap<String, Quota>> {
    let flavors = groups.iter().flat_map(|group| &group.flavors);
    flavors
        .map(|own| (own.name.clone(), own.resources.iter().map(|quota| (quota.name.clone(), quota.quota())).collect()))
        .collect()
}
