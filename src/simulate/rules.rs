//! One tree of cohorts and queues, with all that it names replaced by numbers.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::amount::{self, Amount, ENDLESS};
use super::policy::{FairRule, Policy};
use crate::base::Quantity;
use crate::facts::Facts;
use crate::kueue::queue_limits::LaterQuota;
use crate::object::{Key, Kind};
use crate::quota::{self, NodeId, Tree};

/// All that a window can change.
pub struct Quotas<'t> {
    pub tree: Cow<'t, Tree>,
    job_caps: BTreeMap<String, u64>,
}

pub struct Schedule<'t> {
    /// The first is in force until the first change.
    pub quotas: Vec<Quotas<'t>>,
    pub changes: Vec<(i64, usize)>,
    pub zone: TimeZone,
}

pub struct Rules {
    pub(super) nodes: Vec<Node>,
    pub(super) root: usize,
    pub(super) accounts: Vec<Account>,
    /// The accounts of each resource that some node limits.
    pub(super) by_resource: Vec<Vec<usize>>,
    pub(super) flavors: Vec<Arc<str>>,
    pub(super) resources: Vec<Arc<str>>,
    /// The different quotas that this tree has, and when each comes into force.
    pub(super) eras: Vec<Era>,
    pub(super) changes: Vec<(i64, usize)>,
    /// Empty without fair sharing.
    pub(super) fairness: Vec<FairRule>,
    pub(super) resumes_flavor_search: bool,
    pub(super) zone: TimeZone,
    queues: BTreeMap<String, usize>,
}

pub(super) struct Node {
    pub name: String,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// 0 for a queue.
    pub height: usize,
    pub weight: f64,
    pub policy: Policy,
    /// The resources that it ever limits. Work differs only in those.
    pub limited: Vec<usize>,
    /// Those that it ever lists, sorted.
    pub accounts: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Account {
    pub flavor: usize,
    pub resource: usize,
    pub is_held: bool,
}

#[derive(PartialEq)]
pub(super) struct Era {
    /// Those of the first node, then of the second, and so on.
    pub pools: Vec<Pool>,
    /// By node: its groups, their flavors in order, and the accounts of each.
    pub groups: Vec<Vec<Vec<Vec<usize>>>>,
    pub job_caps: Vec<Option<u64>>,
}

/// A cohort's includes what is lent to it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Pool {
    pub nominal: Amount,
    pub kept: Amount,
    pub borrowing: Amount,
    /// What it could hold if the whole tree were idle.
    pub reach: Amount,
}

impl<'t> Quotas<'t> {
    /// With the caps that `queues` have at that moment, or else now.
    pub fn new<'n>(
        facts: &Facts,
        tree: Cow<'t, Tree>,
        queues: impl Iterator<Item = &'n str>,
        moment: Option<i64>,
    ) -> Self {
        let job_cap = |name: &str| {
            let limits = facts.limits(name)?;
            let later = moment.and_then(|moment| LaterQuota::in_force(&limits.later_quotas, moment));
            Some((name.to_owned(), later.map_or(limits.jobs, |own| own.jobs)?))
        };
        Self { tree, job_caps: queues.filter_map(job_cap).collect() }
    }

    pub fn now(facts: &Facts) -> Self {
        Self::new(facts, Cow::Owned(facts.tree([], [])), facts.cluster_queues().map(|(name, _)| name), None)
    }
}

impl Rules {
    /// `members` are all the nodes under one root of the schedule's first tree.
    pub fn new(facts: &Facts, schedule: &Schedule<'_>, members: &[NodeId]) -> Self {
        let tree = &*schedule.quotas[0].tree;
        let in_each: Vec<Vec<_>> = (schedule.quotas.iter())
            .map(|then| members.iter().map(|node| then.tree.counterpart(tree, *node)).collect())
            .collect();
        let quotas_of = |node: usize| {
            let trees = schedule.quotas.iter().zip(&in_each);
            trees.filter_map(move |(then, ids)| Some(then.tree.quotas(ids[node]?))).flatten()
        };
        let named: BTreeSet<_> = (0..members.len()).flat_map(quotas_of).map(|(account, _)| account).collect();
        let named = Vec::from_iter(named);
        let flavors = Vec::from_iter(named.iter().map(|own| own.flavor.clone()).collect::<BTreeSet<_>>());
        let resources = Vec::from_iter(named.iter().map(|own| own.resource.clone()).collect::<BTreeSet<_>>());
        let number = |names: &[Arc<str>], name: &Arc<str>| names.binary_search(name).unwrap_or_default();
        let accounts = named.iter().map(|own| Account {
            flavor: number(&flavors, &own.flavor),
            resource: number(&resources, &own.resource),
            is_held: facts.flavor(&own.flavor).is_some_and(|flavor| flavor.hold.is_some()),
        });

        let mut nodes = nodes(facts, tree, members);
        for (index, node) in nodes.iter_mut().enumerate() {
            let limited = quotas_of(index).filter(|(account, quota)| !quota.is_unlimited(account));
            let limited: BTreeSet<_> = limited.map(|(account, _)| number(&resources, &account.resource)).collect();
            let listed: BTreeSet<_> = quotas_of(index).filter_map(|(own, _)| named.binary_search(&own).ok()).collect();
            (node.limited, node.accounts) = (Vec::from_iter(limited), Vec::from_iter(listed));
        }
        let (mut eras, mut era_of) = (Vec::new(), Vec::new());
        for (quotas, ids) in schedule.quotas.iter().zip(&in_each) {
            let era = Era::new(quotas, ids, &named);
            let known = eras.iter().position(|known| *known == era);
            era_of.push(known.unwrap_or(eras.len()));
            if known.is_none() {
                eras.push(era);
            }
        }
        let later = schedule.changes.iter().map(|(at, quotas)| (*at, era_of[*quotas]));
        let mut changes: Vec<_> = std::iter::once((-ENDLESS, 0)).chain(later).collect();
        changes.dedup_by_key(|(_, era)| *era);
        let accounts: Vec<_> = accounts.collect();
        let limited: BTreeSet<_> = nodes.iter().flat_map(|node| &node.limited).copied().collect();
        let accounts_of =
            |resource: usize| (0..accounts.len()).filter(|own| accounts[*own].resource == resource).collect();
        let queues = members.iter().enumerate().filter(|(_, node)| tree.is_queue(**node));
        Self {
            root: nodes.iter().position(|node| node.parent.is_none()).unwrap_or_default(),
            nodes,
            by_resource: limited.into_iter().map(accounts_of).collect(),
            accounts,
            flavors,
            resources,
            eras,
            changes,
            fairness: facts.configuration().map(|(_, own)| FairRule::all_of(own)).unwrap_or_default(),
            resumes_flavor_search: facts.manager().is_none_or(|(_, own)| own.assumed_version().resumes_flavor_search()),
            zone: schedule.zone.clone(),
            queues: queues.map(|(index, node)| (tree.name(*node).to_owned(), index)).collect(),
        }
    }

    /// By number. A cohort's may be that of a queue too.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.nodes.iter().map(|node| node.name.as_str())
    }

    pub fn queue(&self, name: &str) -> Option<usize> {
        self.queues.get(name).copied()
    }

    pub(super) fn account(&self, named: &quota::Account) -> Option<usize> {
        let is_it =
            |own: &Account| self.flavors[own.flavor] == named.flavor && self.resources[own.resource] == named.resource;
        self.accounts.iter().position(is_it)
    }

    /// The node and each cohort above it.
    pub(super) fn ancestry(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| self.nodes[*node].parent)
    }

    /// The index of the change that is in force.
    pub(super) fn change_at(&self, moment: i64) -> usize {
        self.changes.partition_point(|(at, _)| *at <= moment).saturating_sub(1)
    }

    pub(super) fn has_caps(&self, queue: usize) -> bool {
        self.nodes[queue].policy.has_user_caps() || self.eras.iter().any(|era| era.job_caps[queue].is_some())
    }

    pub(super) fn pool(&self, era: usize, node: usize, account: usize) -> &Pool {
        &self.eras[era].pools[node * self.accounts.len() + account]
    }
}

fn nodes(facts: &Facts, tree: &Tree, members: &[NodeId]) -> Vec<Node> {
    let index: BTreeMap<_, _> = members.iter().copied().zip(0..).collect();
    let node = |id: &NodeId| {
        let (name, is_queue) = (tree.name(*id), tree.is_queue(*id));
        let live = facts.objects.get(&Key::cluster(if is_queue { Kind::ClusterQueue } else { Kind::Cohort }, name));
        let sharing = live.and_then(|live| match live.as_cluster_queue() {
            Some(queue) => queue.spec.fair_sharing.as_ref(),
            None => live.as_cohort()?.fair_sharing.as_ref(),
        });
        Node {
            name: name.to_owned(),
            parent: tree.cohort(*id).and_then(|cohort| index.get(&cohort).copied()),
            children: Vec::new(),
            height: usize::from(!is_queue),
            weight: sharing.and_then(|own| own.weight).map_or(1.0, Quantity::as_f64),
            policy: if is_queue { Policy::of(facts, name) } else { Policy::default() },
            limited: Vec::new(),
            accounts: Vec::new(),
        }
    };
    let mut nodes: Vec<_> = members.iter().map(node).collect();
    for member in 0..nodes.len() {
        if let Some(parent) = nodes[member].parent {
            nodes[parent].children.push(member);
        }
        let mut below = member;
        while let Some(parent) = nodes[below].parent {
            nodes[parent].height = nodes[parent].height.max(nodes[below].height + 1);
            below = parent;
        }
    }
    nodes
}

impl Era {
    fn new(Quotas { tree, job_caps }: &Quotas<'_>, ids: &[Option<NodeId>], accounts: &[&quota::Account]) -> Self {
        let pool = |node: NodeId, account: &quota::Account| {
            let (pool, amount) = (tree.pool(node, account), |own| amount::of_quantity(&account.resource, own));
            Pool {
                nominal: amount(pool.nominal),
                kept: amount(pool.kept()),
                borrowing: pool.borrowing.map_or(ENDLESS, amount),
                reach: amount(tree.reach(node, account)),
            }
        };
        let groups = |node: NodeId| {
            let numbered = |flavor: &Vec<(quota::Account, quota::Quota)>| {
                flavor.iter().filter_map(|(account, _)| accounts.binary_search(&account).ok()).collect()
            };
            tree.groups(node).iter().map(|group| group.iter().map(numbered).collect()).collect()
        };
        let pools = ids.iter().flat_map(|id| accounts.iter().map(move |own| id.map(|id| pool(id, own))));
        Self {
            pools: pools.map(Option::unwrap_or_default).collect(),
            groups: ids.iter().map(|id| id.map(groups).unwrap_or_default()).collect(),
            job_caps: ids
                .iter()
                .map(|id| job_caps.get(tree.name(id.filter(|id| tree.is_queue(*id))?)).copied())
                .collect(),
        }
    }
}
