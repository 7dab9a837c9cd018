//! Which flavors Kueue may give a set of pods, whatever their quota.

use super::why::Mismatch;
use crate::facts::Facts;
use crate::kueue::live::Detail;
use crate::kueue::queue::Flavor;
use crate::object::{Key, Kind};
use crate::quota::{Demand, Group, NodeId, PodSet, Tree, flavor_name};

/// The flavors of one queue.
#[derive(Clone, Copy)]
pub struct Flavors<'a> {
    pub facts: &'a Facts,
    pub tree: &'a Tree,
    pub queue: NodeId,
    pub tests_sibling_keys: bool,
}

impl<'a> Flavors<'a> {
    /// `None` if the pods may have the flavor, or if that cannot be read.
    pub fn mismatch(self, pods: &PodSet, name: &str) -> Option<Mismatch> {
        let flavor = self.facts.flavor(name)?;
        let group = self.tree.groups(self.queue).iter().find(|group| names(group).any(|own| own == name))?;
        if let Some(mismatch) = self.topology_mismatch(pods, flavor, group) {
            return Some(mismatch);
        }
        if let Some(taint) =
            flavor.taints().find(|taint| !taint.is_tolerated_by(pods.tolerations.iter().chain(&flavor.tolerations)))
        {
            return Some(Mismatch::Taint(taint.key));
        }
        if !flavor.has_labels_for(pods) {
            return Some(Mismatch::Labels);
        }
        let label = |key: &str| flavor.node_labels.get(key).map(String::as_str);
        let is_of_group = |key: &str| self.of(group).any(|sibling| sibling.node_labels.contains_key(key));
        (self.tests_sibling_keys && !pods.selects(|key| is_of_group(key).then(|| label(key))))
            .then_some(Mismatch::SiblingKey)
    }

    fn topology_mismatch(self, pods: &PodSet, flavor: &Flavor, group: &Group) -> Option<Mismatch> {
        match (&pods.topology, &flavor.topology_name) {
            (None, None) => None,
            (None, Some(_)) => {
                let mut all = self.tree.groups(self.queue).iter().flat_map(|group| self.of(group));
                all.any(|other| other.topology_name.is_none()).then_some(Mismatch::IsOnlyForTopology)
            }
            (Some(_), None) => is_drawn_on(group, pods).then_some(Mismatch::HasNoTopology),
            (Some(request), Some(topology)) => {
                let live = self.facts.objects.get(&Key::cluster(Kind::Topology, topology))?;
                let Detail::Topology(levels) = &live.detail else { return None };
                request.level.clone().filter(|level| !levels.contains(level)).map(Mismatch::LacksLevel)
            }
        }
    }

    /// Whether any of the demand's pods may have the flavor.
    pub fn allow(self, demand: &Demand, name: &str) -> bool {
        demand.pod_sets.is_empty() || demand.pod_sets.iter().any(|pods| self.mismatch(pods, name).is_none())
    }

    /// The flavors of a group of which some set of pods may have none.
    pub fn ruled_out(self, demand: &Demand) -> Option<Vec<(&'a str, Mismatch)>> {
        self.tree.groups_for(self.queue, demand).rev().find_map(|group| {
            let mut drawing = demand.pod_sets.iter().filter(|pods| !demand.is_divisible() || is_drawn_on(group, pods));
            drawing.find_map(|pods| names(group).map(|name| Some((name, self.mismatch(pods, name)?))).collect())
        })
    }

    /// For each group that the pods draw on, the flavors that they may have.
    pub fn choices(self, pods: &PodSet) -> Vec<Vec<&'a Flavor>> {
        let allowed = |group: &Group| {
            let names = names(group).filter(|name| self.mismatch(pods, name).is_none());
            names.filter_map(|name| self.facts.flavor(name)).collect()
        };
        self.tree.groups(self.queue).iter().filter(|group| is_drawn_on(group, pods)).map(allowed).collect()
    }

    fn of(self, group: &'a Group) -> impl Iterator<Item = &'a Flavor> {
        names(group).filter_map(move |name| self.facts.flavor(name))
    }
}

pub fn names(group: &Group) -> impl Iterator<Item = &str> {
    group.iter().map(|flavor| flavor_name(flavor))
}

pub fn is_drawn_on(group: &Group, pods: &PodSet) -> bool {
    group.iter().take(1).flatten().any(|(account, _)| pods.asks_for(&account.resource))
}
