//! The ceilings that a spec is judged against: one for the GPU resource, and one for each flavor.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::planner::Planner;
use super::unbound::Unbound;
use crate::api::spec::MAX_COUNT;
use crate::api::status::{Capacity, CapacitySource, FlavorCapacity};
use crate::base::{Bound, text};
use crate::capacity::node::{Node, NodeLabels};
use crate::capacity::{self, CapacityHistory, Survey, accelerator};
use crate::facts::Facts;
use crate::settings::{self, Field, GpuShare, Settings};
use crate::state::Histories;

const DECLARED: &str = "Declared";

pub struct Ceilings {
    /// Of the resource that `gpu` counts, on any node.
    pub main: Ceiling,
    /// One for each accelerator of a flavor. The one that its short form counts comes first.
    flavors: BTreeMap<String, Vec<Ceiling>>,
    /// For each resource that is counted, the most on all nodes together.
    pub totals: BTreeMap<String, Bound>,
    pub unbound: Unbound,
    pub cautions: Vec<String>,
    pub hosts: Option<Hosts>,
    /// The accelerator that the cluster was first seen to have.
    pub detected: Option<String>,
    /// What these surveys saw.
    pub history: Histories,
    pub valid_until: Option<Timestamp>,
}

#[derive(Clone)]
pub struct Ceiling {
    pub capacity: Capacity,
    /// False if there was nothing to work it out from.
    pub is_checked: bool,
    /// The most that a quota may be raised to.
    pub confirmed: Bound,
    pub stopped_pool: Option<String>,
    /// The field that states it, or would.
    pub field: Field,
    pub flavor: Option<String>,
}

/// How many nodes could run Kueue, and how many of those no autoscaler may remove.
#[derive(Clone, Copy)]
pub struct Hosts {
    pub all: usize,
    pub fixed: usize,
}

impl Ceilings {
    pub fn find(planner: &Planner<'_>) -> Self {
        let Planner { settings, facts, decisions, installation, now, .. } = *planner;
        let mut detected = decisions.gpu_resource.clone();
        if settings.gpu_resource.is_none() && detected.is_none() {
            detected =
                facts.fleet.as_ref().and_then(|fleet| capacity::detect_accelerator(fleet, now)).map(str::to_owned);
        }
        let resource =
            settings.gpu_resource.as_deref().or(detected.as_deref()).unwrap_or(accelerator::NVIDIA).to_owned();
        let counted = counted(settings, &resource);
        let surveys = Surveys::of(planner, &resource, &counted);
        let whole = surveys.wholes.get(&resource);

        let mut main = Ceiling::of(&resource, whole, Field::queueing("gpuCapacity"), None);
        let mut cautions = whole.map(|survey| survey.cautions.clone()).unwrap_or_default();
        if let Some(stated) = settings.gpu_capacity {
            main.replace_with(stated);
            cautions.clear();
        }
        let can_host = |node: &Node| node.accepts(&installation.kueue.node_selector, &installation.kueue.tolerations);
        let hosts = facts.fleet.as_ref().zip(whole).map(|(fleet, survey)| Hosts {
            all: fleet.nodes.iter().filter(|node| can_host(node)).count(),
            fixed: survey.fixed_nodes.iter().filter(|node| can_host(node)).count(),
        });
        // A flavor without labels has its resource's key, and only the whole has the nodes' counts.
        let all = || surveys.parts.iter().chain(&surveys.wholes);
        let mut ceilings = Self {
            totals: [(resource.clone(), main.capacity.at_most)].into(),
            main,
            flavors: BTreeMap::new(),
            unbound: Unbound::default(),
            cautions,
            hosts,
            detected,
            history: all().map(|(key, survey)| (key.clone(), survey.history.clone())).collect(),
            valid_until: all().filter_map(|(_, survey)| survey.valid_until).min(),
        };
        for (flavor, resource) in counted {
            ceilings.add_flavor(flavor, resource, &surveys, settings.gpu_capacity);
        }
        ceilings.unbound = ceilings.unbound_in(facts, settings);
        ceilings
    }

    pub fn unbound_in(&self, facts: &Facts, settings: &Settings) -> Unbound {
        Unbound::find(facts, settings, |share| (self.of(share).capacity.at_most, self.of(share).is_stated()))
    }

    fn add_flavor(
        &mut self,
        flavor: &settings::Flavor,
        resource: &str,
        surveys: &Surveys<'_>,
        stated_total: Option<u64>,
    ) {
        let is_main = resource == self.main.capacity.resource;
        let survey = surveys.parts.get(&history_key(resource, &flavor.node_labels));
        let mut ceiling = Ceiling::of(resource, survey, flavor.field.key("gpuCapacity"), Some(&flavor.name));

        let shown = surveys.wholes.get(resource).map_or(Bound::Unbounded, |whole| whole.capacity.at_most);
        let total = self.totals.entry(resource.to_owned()).or_insert(shown);
        match (flavor.gpu_capacity, if is_main { stated_total } else { None }) {
            (Some(stated), None) => {
                // What the objects do not show of this flavor is missing from the total too.
                let unseen = stated.saturating_sub(ceiling.capacity.at_most.finite().unwrap_or(stated));
                *total = *total + unseen.into();
                if unseen > 0 && is_main && self.main.is_checked {
                    let detail = format!("stated for flavor {}, beyond what the cluster shows", flavor.name);
                    self.main.add(declared(unseen, unseen, &detail));
                }
                ceiling.replace_with(stated);
            }
            (Some(stated), Some(_)) => ceiling.replace_with(stated),
            (None, Some(stated)) => ceiling.fit_into(stated, stated.saturating_sub(shown.finite().unwrap_or(stated))),
            (None, None) => {}
        }
        self.flavors.entry(flavor.name.clone()).or_default().push(ceiling);
    }

    /// The main ceiling for a flavor that the spec does not declare.
    pub fn of(&self, share: &GpuShare) -> &Ceiling {
        let mut own = self.flavors.get(&share.flavor).into_iter().flatten();
        own.find(|ceiling| ceiling.counts(share)).unwrap_or(&self.main)
    }

    pub fn of_flavors(&self) -> impl Iterator<Item = &Ceiling> {
        self.flavors.values().flatten()
    }

    /// What a queue gets that states no quota of a flavor.
    pub fn whole_for(&self, queue: &str, share: &GpuShare) -> Bound {
        if self.unbound.queues.contains(queue) { Bound::Unbounded } else { self.of(share).whole() }
    }

    pub fn report(&self) -> Capacity {
        let flavors = self.of_flavors().map(|ceiling| {
            let Capacity { resource, at_least, at_most, sources, .. } = ceiling.capacity.clone();
            FlavorCapacity { name: ceiling.flavor.clone().unwrap_or_default(), resource, at_least, at_most, sources }
        });
        Capacity { flavors: flavors.collect(), ..self.main.capacity.clone() }
    }
}

/// Each declared flavor with each of its accelerators.
fn counted<'a>(settings: &'a Settings, main: &'a str) -> Vec<(&'a settings::Flavor, &'a str)> {
    let mut listed: BTreeMap<&str, BTreeSet<Option<&str>>> = BTreeMap::new();
    for share in settings.holders_at_any_time().flat_map(|holder| &holder.quota.gpus) {
        listed.entry(&share.flavor).or_default().insert(share.resource.as_deref());
    }
    let with_resources = |flavor: &'a settings::Flavor| {
        let listed = listed.remove(flavor.name.as_str()).unwrap_or_default();
        let own = (flavor.has_resource || listed.contains(&None)).then(|| flavor.resource.as_deref().unwrap_or(main));
        let others = listed.into_iter().flatten().filter(move |resource| Some(*resource) != own);
        own.into_iter().chain(others).map(move |resource| (flavor, resource))
    };
    settings.flavors.iter().flat_map(with_resources).collect()
}

/// What the cluster's objects show, of each resource and of each flavor's part of it.
#[derive(Default)]
struct Surveys<'a> {
    wholes: BTreeMap<String, Survey<'a>>,
    parts: BTreeMap<String, Survey<'a>>,
}

impl<'a> Surveys<'a> {
    fn of(planner: &Planner<'a>, main: &str, counted: &[(&settings::Flavor, &str)]) -> Self {
        let mut surveys = Self::default();
        let Some(fleet) = &planner.facts.fleet else { return surveys };
        let none = CapacityHistory::default();
        let history = |key: &str| planner.history.get(key).unwrap_or(&none);
        let whole = |resource: &str| capacity::survey(fleet, resource, history(resource), planner.now);
        surveys.wholes.insert(main.to_owned(), whole(main));
        for &(flavor, resource) in counted {
            let whole = surveys.wholes.entry(resource.to_owned()).or_insert_with(|| whole(resource));
            let key = history_key(resource, &flavor.node_labels);
            let part = whole.part(fleet, &flavor.node_labels, history(&key), planner.now);
            surveys.parts.insert(key, part);
        }
        surveys
    }
}

/// A key of [`Histories`], so its form is a format.
fn history_key(resource: &str, labels: &NodeLabels) -> String {
    labels.iter().fold(resource.to_owned(), |key, (name, value)| format!("{key},{name}={value}"))
}

/// " of flavor a100", or nothing.
pub fn of_flavor(flavor: Option<&str>) -> String {
    flavor.map(|name| format!(" of flavor {name}")).unwrap_or_default()
}

fn declared(at_least: u64, at_most: u64, detail: &str) -> CapacitySource {
    let (kind, name) = (DECLARED.to_owned(), "gpuCapacity".to_owned());
    CapacitySource { kind, name, at_least: at_least.into(), at_most: at_most.into(), detail: detail.to_owned() }
}

impl Ceiling {
    fn of(resource: &str, survey: Option<&Survey<'_>>, field: Field, flavor: Option<&str>) -> Self {
        let unknown = || Capacity { at_most: Bound::Unbounded, ..Capacity::of(resource, Vec::new()) };
        Self {
            capacity: survey.map_or_else(unknown, |survey| survey.capacity.clone()),
            is_checked: survey.is_some(),
            confirmed: survey.map_or(Bound::Unbounded, |survey| survey.confirmed),
            stopped_pool: survey.and_then(|survey| survey.stopped_pool.clone()),
            field,
            flavor: flavor.map(str::to_owned),
        }
    }

    fn add(&mut self, source: CapacitySource) {
        self.capacity.at_least = self.capacity.at_least + source.at_least;
        self.capacity.at_most = self.capacity.at_most + source.at_most;
        self.confirmed = self.confirmed + source.at_most;
        self.capacity.sources.push(source);
    }

    fn replace_with(&mut self, count: u64) {
        let source = declared(count, count, "stated in the spec, in place of what the cluster shows");
        self.capacity = Capacity::of(&self.capacity.resource, vec![source]);
        self.is_checked = true;
        self.confirmed = count.into();
    }

    /// Keeps a flavor within a stated total, of which `unseen` may be of any flavor.
    fn fit_into(&mut self, total: u64, unseen: u64) {
        if unseen > 0 {
            self.add(declared(0, unseen, "stated beyond what the cluster shows, of no known flavor"));
        }
        self.capacity.at_most = self.capacity.at_most.min(total.into());
        self.capacity.at_least = self.capacity.at_least.min(self.capacity.at_most);
        self.is_checked = true;
    }

    pub fn counts(&self, share: &GpuShare) -> bool {
        share.resource.as_ref().is_none_or(|resource| *resource == self.capacity.resource)
    }

    pub fn is_stated(&self) -> bool {
        matches!(self.capacity.sources.as_slice(), [source] if source.kind == DECLARED)
    }

    /// "The whole capacity". With no number to go by it has no limit, so that a GPU group at zero
    /// can still be woken.
    pub fn whole(&self) -> Bound {
        let known = self.capacity.at_most.finite().or(self.capacity.at_least.finite().filter(|count| *count > 0));
        known.filter(|count| *count < MAX_COUNT).map_or(Bound::Unbounded, Bound::Finite)
    }

    pub fn of_flavor(&self) -> String {
        of_flavor(self.flavor.as_deref())
    }

    /// "8 from NodePool a and 4 from Nodes in no group".
    pub fn describe_sources(&self) -> String {
        let giving = self.capacity.sources.iter().filter(|source| source.at_most > Bound::ZERO);
        text::list(giving.map(|source| match source.kind.as_str() {
            DECLARED => format!("{} stated by gpuCapacity", source.at_most),
            kind => format!("{} from {kind} {}", source.at_most, source.name),
        }))
    }

    /// The sources whose two bounds differ, each with the cause.
    pub fn describe_doubts(&self) -> String {
        let doubtful = self.capacity.sources.iter().filter(|source| source.at_least != source.at_most);
        text::list(doubtful.map(|source| format!("{} {} ({})", source.kind, source.name, source.detail)))
    }
}
