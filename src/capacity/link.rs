//! The autoscaler's status lists no nodes, so each cloud's way of naming has to tell whose a node is.

use super::gke;
use super::node::Node;

/// How a node and a group's name can point to each other. Whole names are compared, never parts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link<'a> {
    EksManaged(&'a str),
    Eksctl(&'a str),
    Kops(&'a str),
    Gke(&'a str),
    ScaleSet(String),
    AksPool(&'a str),
    /// A Virtual Machines pool has one group for each size.
    AksSize(&'a str, String),
}

impl<'a> Link<'a> {
    pub fn of_group(name: &'a str) -> Vec<Self> {
        const UUID_SUFFIX: usize = 37;
        let mut links = vec![Self::ScaleSet(name.to_lowercase())];
        if let Some(rest) = name.strip_prefix("eks-")
            && let Some(end) = rest.len().checked_sub(UUID_SUFFIX)
            && let Some(group) = rest.get(..end)
        {
            links.push(Self::EksManaged(group));
        }
        if let Some(base) = gke::base_name(name) {
            links.push(Self::Gke(base));
        }
        if let Some((pool, _)) = name.strip_prefix("aks-").and_then(|rest| rest.strip_suffix("-vmss")?.rsplit_once('-'))
        {
            links.push(Self::AksPool(pool));
        }
        if let Some((pool, size)) = aks_pool_and_size(name) {
            links.push(Self::AksSize(pool, size));
        }
        if let Some((stack, _)) = name.strip_prefix("eksctl-").and_then(|rest| rest.rsplit_once("-NodeGroup-"))
            && let Some((_, group)) = stack.split_once("-nodegroup-")
        {
            links.push(Self::Eksctl(group));
        }
        links.extend(name.match_indices('.').take(8).filter_map(|(dot, _)| name.get(..dot)).map(Self::Kops));
        links
    }

    /// The most reliable first.
    pub fn of_node(node: &'a Node) -> impl Iterator<Item = Self> {
        let label = |key: &str| node.labels.get(key);
        let aks_pool = node.labels.first(&["kubernetes.azure.com/agentpool", "agentpool"]);
        [
            node.scale_set.clone().map(Self::ScaleSet).or(aks_pool.map(Self::AksPool)),
            aks_pool.zip(node.instance_type.as_ref()).map(|(pool, size)| Self::AksSize(pool, size.to_lowercase())),
            label("eks.amazonaws.com/nodegroup")
                .map(Self::EksManaged)
                .or_else(|| label("alpha.eksctl.io/nodegroup-name").map(Self::Eksctl)),
            label("kops.k8s.io/instancegroup").map(Self::Kops),
            node.name.rsplit_once('-').map(|(base, _)| Self::Gke(base)),
        ]
        .into_iter()
        .flatten()
    }
}

/// `apps/Standard_D4s_v5` as its pool and its size, in lower case.
pub fn aks_pool_and_size(group: &str) -> Option<(&str, String)> {
    let (pool, size) = group.split_once('/')?;
    let size = size.to_lowercase();
    size.starts_with("standard_").then_some((pool, size))
}
