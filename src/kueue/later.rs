//! The quota that windows will give. Work that fits it is not stuck.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::queue::{ResourceGroup, in_flavor};
use super::queue_limits::LaterQuota;
use crate::base::{calendar, text};
use crate::quota::{Account, Group, NodeId, Quota, Tree, flavor_name};

/// Of the copies of one cohort, together. It bounds memory where a great many queues have windows of their own.
const MOST_QUEUES: usize = 4096;

/// The quota trees to come, each worked out when it is first asked for.
pub struct Later(BTreeMap<NodeId, Root>);

#[derive(Default)]
struct Root {
    quotas: BTreeMap<NodeId, Vec<LaterQuota>>,
    trees: OnceCell<Vec<(i64, Tree)>>,
}

impl Later {
    /// `quotas_of` tells those of a ClusterQueue.
    pub fn new<'a>(tree: &Tree, now: i64, quotas_of: impl Fn(&str) -> Option<&'a [LaterQuota]>) -> Self {
        let mut roots: BTreeMap<_, Root> = BTreeMap::new();
        for queue in tree.queues() {
            for later in quotas_of(tree.name(queue)).into_iter().flatten().filter(|later| !later.has_ended(now)) {
                roots.entry(tree.root(queue)).or_default().quotas.entry(queue).or_default().push(later.clone());
            }
        }
        Self(roots)
    }

    pub fn changes(&self, tree: &Tree, queue: NodeId) -> bool {
        self.0.contains_key(&tree.root(queue))
    }

    /// Each moment at which a window in its cohort changes a quota, with the tree then and the queue in that.
    pub fn of<'s>(&'s self, tree: &'s Tree, queue: NodeId) -> impl Iterator<Item = (i64, &'s Tree, NodeId)> {
        let top = tree.root(queue);
        let trees =
            self.0.get(&top).into_iter().flat_map(move |root| root.trees.get_or_init(|| root.unfold(tree, top)));
        trees.filter_map(move |(from, then)| Some((*from, then, then.queue(tree.name(queue))?)))
    }
}

impl Root {
    fn unfold(&self, tree: &Tree, top: NodeId) -> Vec<(i64, Tree)> {
        let moments: BTreeSet<_> = self.quotas.values().flatten().map(|later| later.from.as_second()).collect();
        let size = tree.queues().filter(|queue| tree.root(*queue) == top).count();
        let at = |moment: i64| {
            let groups_of = |node: NodeId| {
                let mut groups = tree.groups(node).to_vec();
                let own = self.quotas.get(&node).into_iter().flatten();
                own.filter(|later| later.from.as_second() <= moment && !later.has_ended(moment))
                    .for_each(|later| later.apply(&mut groups));
                groups
            };
            (moment, tree.part_below(top, groups_of))
        };
        moments.into_iter().take(MOST_QUEUES.div_ceil(size.max(1))).map(at).collect()
    }
}

impl LaterQuota {
    pub fn new(from: i64, until: Option<i64>, jobs: Option<u64>, [now, then]: [&[ResourceGroup]; 2]) -> Self {
        let (now, mut flavors) = (by_flavor(now), by_flavor(then));
        flavors.retain(|flavor, quotas| {
            quotas.retain(|resource, quota| now.get(flavor).and_then(|own| own.get(resource)) != Some(quota));
            !quotas.is_empty()
        });
        Self { from: calendar::timestamp(from), until: until.map(calendar::timestamp), jobs, flavors }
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
        let quotas = self.flavors.iter().flat_map(|(flavor, quotas)| {
            quotas.iter().map(move |(resource, quota)| {
                let is_unlimited = quota.is_unlimited(&Account::new(flavor, resource));
                let amount = if is_unlimited { "unlimited".to_owned() } else { quota.nominal.to_string() };
                format!("{amount} {}{}", text::name(resource), in_flavor(flavor))
            })
        });
        let jobs = self.jobs.map_or_else(|| "unlimited jobs".to_owned(), |cap| text::count(cap, "job"));
        text::list(quotas.chain((self.jobs != jobs_now).then_some(jobs)))
    }
}

fn by_flavor(groups: &[ResourceGroup]) -> BTreeMap<String, BTreeMap<String, Quota>> {
    let flavors = groups.iter().flat_map(|group| &group.flavors);
    flavors
        .map(|own| (own.name.clone(), own.resources.iter().map(|quota| (quota.name.clone(), quota.quota())).collect()))
        .collect()
}
