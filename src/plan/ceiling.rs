//! The ceiling that a spec is judged against, and the resource that it counts.

use super::{Planner, State};
use crate::api::Bound;
use crate::api::spec::MAX_COUNT;
use crate::api::status::{Capacity, CapacitySource};
use crate::capacity::{self, Memory, accelerator};
use crate::text;

pub struct Ceiling {
    pub capacity: Capacity,
    pub cautions: Vec<String>,
    /// False if there was nothing to work it out from.
    pub is_checked: bool,
    /// How many nodes could run Kueue, and how many of those no autoscaler may remove.
    pub hosts: Option<Hosts>,
}

#[derive(Clone, Copy)]
pub struct Hosts {
    pub all: usize,
    pub fixed: usize,
}

impl Ceiling {
    pub(super) fn find(planner: &Planner<'_>, next: &mut State) -> Self {
        let Planner { settings, facts, state, installation, .. } = planner;
        if settings.gpu_resource.is_none() && next.gpu_resource.is_none() {
            next.gpu_resource = facts.fleet.as_ref().and_then(accelerator::detect).map(str::to_owned);
        }
        let resource = settings
            .gpu_resource
            .as_ref()
            .or(next.gpu_resource.as_ref())
            .map_or(accelerator::NVIDIA, String::as_str)
            .to_owned();
        let unknown = Capacity {
            resource: resource.clone(),
            at_least: Bound::ZERO,
            at_most: Bound::Unbounded,
            sources: Vec::new(),
        };
        let mut ceiling = Self { capacity: unknown, cautions: Vec::new(), is_checked: false, hosts: None };

        if let Some(fleet) = &facts.fleet {
            let survey =
                capacity::survey(fleet, &resource, state.capacity.get(&resource).unwrap_or(&Memory::default()));
            let can_host = |node: &capacity::node::Node| {
                node.accepts(&installation.kueue.node_selector, &installation.kueue.tolerations)
            };
            let hosts = Hosts {
                all: fleet.nodes.iter().filter(|node| can_host(node)).count(),
                fixed: survey.fixed_nodes.iter().filter(|node| can_host(node)).count(),
            };
            ceiling =
                Self { capacity: survey.capacity, cautions: survey.cautions, is_checked: true, hosts: Some(hosts) };
            next.capacity = [(resource.clone(), survey.memory)].into();
        }
        if let Some(stated) = settings.gpu_capacity.map(Bound::from) {
            let detail = "stated in the spec, in place of what the cluster shows".to_owned();
            let source = CapacitySource {
                kind: "Declared".to_owned(),
                name: "gpuCapacity".to_owned(),
                at_least: stated,
                at_most: stated,
                detail,
            };
            let capacity = Capacity { resource, at_least: stated, at_most: stated, sources: vec![source] };
            ceiling = Self { capacity, cautions: Vec::new(), is_checked: true, ..ceiling };
        }
        ceiling
    }

    /// "The whole capacity". With no number to go by it has no limit, so that a GPU group at zero
    /// can still be woken.
    pub fn whole(&self) -> Bound {
        let known = self.capacity.at_most.finite().or(self.capacity.at_least.finite().filter(|count| *count > 0));
        known.filter(|count| *count < MAX_COUNT).map_or(Bound::Unbounded, Bound::Finite)
    }

    /// "8 from NodePool a and 4 from Nodes in no group".
    pub fn describe_sources(&self) -> String {
        let giving = self.capacity.sources.iter().filter(|source| source.at_most > Bound::ZERO);
        text::list(giving.map(|source| match source.kind.as_str() {
            "Declared" => format!("{} stated by gpuCapacity", source.at_most),
            kind => format!("{} from {kind} {}", source.at_most, source.name),
        }))
    }

    /// The sources whose two bounds differ, each with the cause.
    pub fn describe_doubts(&self) -> String {
        let doubtful = self.capacity.sources.iter().filter(|source| source.at_least != source.at_most);
        text::list(doubtful.map(|source| format!("{} {} ({})", source.kind, source.name, source.detail)))
    }
}
