//! The tree, and what each of its nodes has free.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::account::{Account, Quota};
use crate::base::Quantity;

/// A resource group: its flavors in order of preference, each with the same resources.
pub type Group = Vec<Vec<(Account, Quota)>>;

/// A ClusterQueue or a cohort, as a tree is built from it.
pub struct Member<'a> {
    pub name: &'a str,
    pub cohort: Option<&'a str>,
    /// `None` if its quota cannot be read.
    pub groups: Option<Vec<Group>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(usize);

#[derive(Clone, Debug, Default)]
pub struct Tree {
    nodes: Vec<Node>,
    queues: BTreeMap<String, NodeId>,
    cohorts: BTreeMap<String, NodeId>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    name: String,
    parent: Option<NodeId>,
    groups: Vec<Group>,
    /// Its own quota, with what the nodes below it lend added to the nominal figure.
    pools: BTreeMap<Account, Quota>,
    /// On a root: some quota below cannot be read, or cohorts form a circle.
    is_in_doubt: bool,
}

/// What is held in each queue, and what is drawn from each cohort.
#[derive(Clone, Debug, Default)]
pub struct Usage(BTreeMap<NodeId, BTreeMap<Account, Quantity>>);

impl Usage {
    pub const IDLE: Self = Self(BTreeMap::new());

    pub fn of(&self, node: NodeId, account: &Account) -> Quantity {
        self.0.get(&node).and_then(|held| held.get(account)).copied().unwrap_or_default()
    }

    pub fn accounts(&self, node: NodeId) -> impl Iterator<Item = (&Account, Quantity)> {
        self.0.get(&node).into_iter().flatten().map(|(account, amount)| (account, *amount))
    }
}

/// One queue's standing in one account.
#[derive(Clone, Copy, Debug)]
pub struct Balance {
    pub quota: Quota,
    pub used: Quantity,
    /// What it holds of other queues' quota.
    pub borrowed: Quantity,
    /// What it could admit now, borrowing included.
    pub free: Quantity,
    /// What it could hold if its whole tree were idle.
    pub reach: Quantity,
}

impl Tree {
    /// A cohort exists by being named, so `cohorts` need hold only those that say more.
    pub fn new<'a>(
        queues: impl IntoIterator<Item = Member<'a>>,
        cohorts: impl IntoIterator<Item = Member<'a>>,
    ) -> Self {
        let mut tree = Self::default();
        let members = queues.into_iter().map(|queue| (true, queue)).chain(cohorts.into_iter().map(|own| (false, own)));
        let mut doubtful = Vec::new();
        for (is_queue, member) in members {
            let id = if is_queue { tree.add(member.name) } else { tree.add_cohort(member.name) };
            let parent = member.cohort.map(|name| tree.add_cohort(name));
            let closes_circle = parent.is_some_and(|parent| tree.ancestry(parent).any(|above| above == id));
            if closes_circle || member.groups.is_none() {
                doubtful.push(id);
            }
            if !closes_circle {
                tree.nodes[id.0].parent = parent;
            }
            if is_queue {
                tree.queues.insert(member.name.to_owned(), id);
            }
            tree.nodes[id.0].groups = member.groups.unwrap_or_default();
        }
        for id in doubtful {
            let root = tree.root(id);
            tree.nodes[root.0].is_in_doubt = true;
        }
        tree.pooled()
    }

    fn add(&mut self, name: &str) -> NodeId {
        self.nodes.push(Node { name: name.to_owned(), ..Node::default() });
        NodeId(self.nodes.len() - 1)
    }

    fn add_cohort(&mut self, name: &str) -> NodeId {
        self.cohort_named(name).unwrap_or_else(|| {
            let id = self.add(name);
            self.cohorts.insert(name.to_owned(), id);
            id
        })
    }

    /// Works out the pools from the leaves up.
    fn pooled(mut self) -> Self {
        for node in &mut self.nodes {
            node.pools = node.groups.iter().flatten().flatten().cloned().collect();
        }
        let mut deepest_first: Vec<_> = (0..self.nodes.len()).map(NodeId).collect();
        deepest_first.sort_by_cached_key(|id| Reverse(self.ancestry(*id).count()));
        for id in deepest_first {
            let Node { parent: Some(parent), ref pools, .. } = self.nodes[id.0] else { continue };
            let lent: Vec<_> =
                pools.iter().map(|(account, pool)| (account.clone(), pool.nominal - pool.kept())).collect();
            for (account, amount) in lent {
                self.nodes[parent.0].pools.entry(account).or_default().nominal += amount;
            }
        }
        self
    }

    /// The same tree with some quotas changed.
    pub(super) fn with_quotas(mut self, changes: BTreeMap<(NodeId, Account), Quota>) -> Self {
        for ((id, account), changed) in changes {
            for (own, quota) in self.nodes[id.0].groups.iter_mut().flatten().flatten() {
                if *own == account {
                    *quota = changed;
                }
            }
        }
        self.pooled()
    }

    /// A tree of `members`, which are all the nodes under one root, each with the groups given for it.
    /// Of what is `capped`, they share no more than here.
    pub fn part(
        &self,
        members: &[NodeId],
        groups_of: impl Fn(NodeId) -> Vec<Group>,
        capped: &BTreeSet<Account>,
    ) -> Self {
        let member = |node: &NodeId| {
            let cohort = self.cohort(*node).map(|cohort| self.name(cohort));
            Member { name: self.name(*node), cohort, groups: Some(groups_of(*node)) }
        };
        let (queues, cohorts): (Vec<_>, Vec<_>) = members.iter().partition(|node| self.is_queue(**node));
        let mut part = Self::new(queues.into_iter().map(member), cohorts.into_iter().map(member));
        if let Some(root) = members.first().map(|node| self.root(*node))
            && let Some(own) = part.cohort_named(self.name(root))
        {
            for (account, pool) in part.nodes[own.0].pools.iter_mut().filter(|(account, _)| capped.contains(account)) {
                pool.nominal = pool.nominal.min(self.pool(root, account).nominal);
            }
        }
        part
    }

    pub fn is_queue(&self, node: NodeId) -> bool {
        self.queue(self.name(node)) == Some(node)
    }

    pub fn queue(&self, name: &str) -> Option<NodeId> {
        self.queues.get(name).copied()
    }

    /// In the order of their names.
    pub fn queues(&self) -> impl Iterator<Item = NodeId> {
        self.queues.values().copied()
    }

    pub fn cohort_named(&self, name: &str) -> Option<NodeId> {
        self.cohorts.get(name).copied()
    }

    /// In the order of their names.
    pub fn cohorts(&self) -> impl Iterator<Item = NodeId> {
        self.cohorts.values().copied()
    }

    pub fn name(&self, node: NodeId) -> &str {
        &self.nodes[node.0].name
    }

    pub fn cohort(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node.0].parent
    }

    pub fn root(&self, node: NodeId) -> NodeId {
        self.ancestry(node).last().unwrap_or(node)
    }

    /// The queues and cohorts under each root, that included.
    pub fn by_root(&self) -> BTreeMap<NodeId, Vec<NodeId>> {
        let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for node in self.queues().chain(self.cohorts()) {
            members.entry(self.root(node)).or_default().push(node);
        }
        members
    }

    /// The node that has the name and the kind of one in another tree.
    pub fn counterpart(&self, other: &Self, node: NodeId) -> Option<NodeId> {
        if other.is_queue(node) { self.queue(other.name(node)) } else { self.cohort_named(other.name(node)) }
    }

    /// Whether what it may borrow can be worked out.
    pub fn is_known(&self, node: NodeId) -> bool {
        !self.nodes[self.root(node).0].is_in_doubt
    }

    pub fn groups(&self, node: NodeId) -> &[Group] {
        &self.nodes[node.0].groups
    }

    pub fn quotas(&self, node: NodeId) -> impl Iterator<Item = &(Account, Quota)> {
        self.groups(node).iter().flatten().flatten()
    }

    /// What the queue keeps back is used first, and only the rest is drawn from its cohort.
    pub fn charge(&self, usage: &mut Usage, queue: NodeId, account: &Account, mut amount: Quantity) {
        for node in self.ancestry(queue) {
            let used = usage.0.entry(node).or_default().entry(account.clone()).or_default();
            let spare = self.pool(node, account).kept() - *used;
            *used += amount;
            amount = amount - spare;
        }
    }

    /// `None` if the queue does not list the account.
    pub fn balance(&self, usage: &Usage, queue: NodeId, account: &Account) -> Option<Balance> {
        let quota = *self.nodes[queue.0].pools.get(account)?;
        let used = usage.of(queue, account);
        Some(Balance {
            quota,
            used,
            borrowed: if self.cohort(queue).is_some() { used - quota.nominal } else { Quantity::ZERO },
            free: self.free(usage, queue, account),
            reach: self.reach(queue, account),
        })
    }

    /// What it could hold if its whole tree were idle.
    pub fn reach(&self, node: NodeId, account: &Account) -> Quantity {
        self.free(&Usage::IDLE, node, account)
    }

    pub(super) fn free(&self, usage: &Usage, queue: NodeId, account: &Account) -> Quantity {
        self.caps(usage, queue, account).map(|(_, cap)| cap).min().unwrap_or(Quantity::LARGEST)
    }

    /// The root and each node with a borrowing limit set a cap. What is kept back below a node comes on top of it.
    fn caps(&self, usage: &Usage, queue: NodeId, account: &Account) -> impl Iterator<Item = (NodeId, Quantity)> {
        let mut kept_below = Quantity::ZERO;
        self.ancestry(queue).filter_map(move |node| {
            let (pool, used) = (self.pool(node, account), usage.of(node, account));
            let borrowing = if self.cohort(node).is_some() { pool.borrowing } else { Some(Quantity::ZERO) };
            let cap = borrowing.map(|borrowing| (node, pool.nominal + borrowing + kept_below - used));
            kept_below += pool.kept() - used;
            cap
        })
    }

    /// The nearest cohort that has borrowed as much of the account as it may, if that leaves no room for `needed`.
    pub fn limiting_cohort(&self, usage: &Usage, queue: NodeId, account: &Account, needed: Quantity) -> Option<NodeId> {
        let free = self.free(usage, queue, account);
        if free >= needed {
            return None;
        }
        let (node, _) = self.caps(usage, queue, account).find(|(_, cap)| *cap == free)?;
        (node != queue && self.cohort(node).is_some()).then_some(node)
    }

    /// A cohort's includes what is lent to it.
    pub fn pool(&self, node: NodeId, account: &Account) -> Quota {
        self.nodes[node.0].pools.get(account).copied().unwrap_or_default()
    }

    /// The node and each cohort above it.
    pub fn ancestry(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |node| self.cohort(*node))
    }
}
