//! Gives each node its one owner. Only names are needed, so this also works from history.

use std::collections::{BTreeMap, BTreeSet};

use super::fleet::Fleet;
use super::group::SourceKind;
use super::karpenter::POOL_LABEL;
use super::link::Link;
use super::node::Node;

pub struct Owners<'a> {
    groups: BTreeMap<SourceKind, BTreeSet<&'a str>>,
    parents: BTreeMap<&'a str, &'a str>,
    links: BTreeMap<Link<'a>, &'a str>,
}

impl<'a> Owners<'a> {
    pub fn new(fleet: &'a Fleet, named: impl Iterator<Item = (SourceKind, &'a str)>) -> Self {
        let mut groups: BTreeMap<SourceKind, BTreeSet<&str>> = BTreeMap::new();
        for (kind, name) in named {
            groups.entry(kind).or_default().insert(name);
        }
        let parents =
            fleet.machine_groups.iter().filter_map(|group| Some((group.name.as_str(), group.parent.as_deref()?)));
        let autoscaled = groups.get(&SourceKind::NodeGroup).into_iter().flatten();
        let links = autoscaled.flat_map(|name| Link::of_group(name).into_iter().map(|link| (link, *name))).collect();
        Self { parents: parents.collect(), links, groups }
    }

    pub fn of(&self, node: &'a Node) -> Option<(SourceKind, &'a str)> {
        let find = |kind: SourceKind, name: &str| Some((kind, *self.groups.get(&kind)?.get(name)?));
        if let Some(pool) = node.labels.get(POOL_LABEL).and_then(|name| find(SourceKind::NodePool, name)) {
            return Some(pool);
        }
        let makers = self.makers(node);
        let by_maker = |kind: SourceKind| makers.iter().find_map(|name| find(kind, name));
        by_maker(SourceKind::MachineGroup).or_else(|| by_maker(SourceKind::NodeGroup)).or_else(|| {
            Link::of_node(node).find_map(|link| self.links.get(&link)).map(|name| (SourceKind::NodeGroup, *name))
        })
    }

    /// The object that made the node, and the MachineDeployment above that.
    fn makers(&self, node: &Node) -> Vec<String> {
        let Some(machine) = &node.machine else { return Vec::new() };
        let by_name =
            || Some(format!("MachineDeployment/{}", machine.owner.strip_prefix("MachineSet/")?.rsplit_once('-')?.0));
        let parent = self.parents.get(machine.owner.as_str()).map(|parent| (*parent).to_owned()).or_else(by_name);
        std::iter::once(machine.owner.clone()).chain(parent).collect()
    }
}
