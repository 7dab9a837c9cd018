//! Counts each node, hands it to its owner, and adds up the owners' shares.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use super::accelerator::{self, NVIDIA};
use super::fleet::Fleet;
use super::group::{Evidence, Member, Shape, Share, SourceKind, live_units};
use super::history::{CapacityHistory, Figure};
use super::karpenter::POOL_LABEL;
use super::machines::Locality;
use super::node::{Node, NodeLabels};
use super::origin::{Origin, Sources};
use super::owner::Owners;
use super::{autoscaler, devices, gke, on_demand};
use crate::api::status::{Capacity, CapacitySource};
use crate::base::{Bound, text};

const NOT_READ: &str = "not read";

pub struct Survey<'a> {
    pub capacity: Capacity,
    /// `atMost` without what only remembered figures add. They keep what was accepted, and accept no more.
    pub confirmed: Bound,
    /// What a user should know about the figures: unread sources and pools that are not ready.
    pub cautions: Vec<String>,
    /// The first pool that only its limits keep from giving any, with the reason.
    pub stopped_pool: Option<String>,
    /// The nodes that no autoscaler may remove.
    pub fixed_nodes: Vec<&'a Node>,
    /// The most that one node holds, live or possible.
    pub largest_node: Bound,
    pub history: CapacityHistory,
    /// When time alone changes the figures.
    pub valid_until: Option<Timestamp>,
    /// Each live node, with what it holds.
    counted: Vec<Member<'a>>,
}

/// A group of nodes, and its share of the ceiling.
struct Group<'g, 'a> {
    kind: SourceKind,
    name: &'g str,
    members: Vec<Member<'a>>,
    share: Share,
    is_fixed: bool,
    is_remembered: bool,
    caution: Option<String>,
}

impl<'g, 'a> Group<'g, 'a> {
    fn new(kind: SourceKind, name: &'g str, members: Vec<Member<'a>>, share: Share) -> Self {
        Self { kind, name, members, share, is_fixed: false, is_remembered: false, caution: None }
    }

    /// Its part of [`Survey::confirmed`].
    fn confirmed(&self) -> Bound {
        if self.is_remembered { live_units(&self.members) } else { self.share.at_most }
    }

    fn source(&self) -> CapacitySource {
        CapacitySource {
            kind: self.kind.to_string(),
            name: text::name(gke::short_name(self.name)),
            at_least: self.share.at_least,
            at_most: self.share.at_most,
            detail: self.share.detail.clone(),
        }
    }

    fn figure(&self) -> Figure {
        Figure { at_least: self.share.at_least, at_most: self.share.at_most, shape: self.share.shape.clone() }
    }

    fn largest_node(&self) -> Bound {
        let live = self.members.iter().map(|member| member.units.map_or(Bound::Unbounded, Bound::from)).max();
        let possible = match &self.share.shape {
            Some(shape) => shape.units.into(),
            None if self.kind == SourceKind::Nodes => Bound::ZERO,
            None => self.share.at_most,
        };
        possible.max(live.unwrap_or_default())
    }
}

/// `history` must come from surveys of the same `resource`.
pub fn survey<'a>(fleet: &'a Fleet, resource: &str, history: &CapacityHistory, now: Timestamp) -> Survey<'a> {
    let counted = count_nodes(fleet, resource, history);
    let sources = Sources::of(fleet, history, history, now);
    let surveyor = Surveyor { fleet, resource, labels: &NodeLabels::new(), history, sources: &sources };
    let mut survey = surveyor.add_up(surveyor.groups(&counted));
    survey.history.pool_limits.clone_from(&sources.zones.limits);
    let surprising =
        counted.iter().filter(|member| member.holds_any() && member.units != member.node.expected(resource));
    survey.history.nodes = surprising.filter_map(|member| Some((member.node.name.clone(), member.units?))).collect();
    Survey { counted, ..survey }
}

/// NVIDIA's if the cluster has any, else its only other known accelerator.
pub fn detect_accelerator(fleet: &Fleet, now: Timestamp) -> Option<&'static str> {
    let is_present =
        |resource: &&str| survey(fleet, resource, &CapacityHistory::default(), now).capacity.at_least > Bound::ZERO;
    if fleet.nodes.iter().any(|node| node.has_hardware_of("nvidia")) || is_present(&NVIDIA) {
        return Some(NVIDIA);
    }
    let others: Vec<_> = accelerator::known().filter(|resource| *resource != NVIDIA).filter(is_present).collect();
    if let [only] = others[..] { Some(only) } else { None }
}

impl<'a> Survey<'a> {
    /// The part that is on nodes with these labels. `history` must come from the same labels.
    pub fn part(&self, fleet: &'a Fleet, labels: &NodeLabels, history: &CapacityHistory, now: Timestamp) -> Self {
        let whole = &self.capacity;
        let sources = Sources::of(fleet, history, &self.history, now);
        let surveyor = Surveyor { fleet, resource: &whole.resource, labels, history, sources: &sources };
        let mut part = surveyor.add_up(surveyor.groups(&self.counted));
        let mut sources = part.capacity.sources;
        for source in &mut sources {
            let same =
                || whole.sources.iter().filter(|other| (&other.kind, &other.name) == (&source.kind, &source.name));
            let least = same().map(|all| all.at_least).max().unwrap_or(source.at_least);
            let most = same().map(|all| all.at_most).max().unwrap_or(source.at_most);
            if source.at_most > most {
                source.detail = format!("it has {most} in all, and nothing shows whether its nodes get these labels");
            }
            source.at_least = source.at_least.min(least);
            source.at_most = source.at_most.min(most);
        }
        sources.retain(|source| source.at_most > Bound::ZERO || source.kind == SourceKind::NodePool.to_string());
        // A flavor that is new has no history of its own for a source that cannot be read.
        for source in sources.iter_mut().filter(|source| source.name == NOT_READ) {
            source.at_most = source.at_most.min(whole.at_most);
        }
        part.capacity = Capacity::of(&whole.resource, sources);
        part.capacity.at_most = part.capacity.at_most.min(whole.at_most);
        part.confirmed = part.confirmed.min(self.confirmed);
        part
    }
}

fn count_nodes<'a>(fleet: &'a Fleet, resource: &str, history: &CapacityHistory) -> Vec<Member<'a>> {
    let published = devices::by_node(&fleet.slices, &fleet.device_classes, resource);
    let count = |node: &'a Node| {
        let advertised = node.advertised(resource).max(published.get(node.name.as_str()).copied().unwrap_or(0));
        if advertised > 0 || node.has_reported() {
            return Member { node, units: Some(advertised) };
        }
        Member { node, units: history.nodes.get(&node.name).copied().or(node.expected(resource)) }
    };
    let mut members: Vec<_> =
        fleet.nodes.iter().map(|node| &**node).filter(|node| !node.is_deleting).map(count).collect();
    members.sort_by_key(|member| &member.node.name);
    members
}

struct Surveyor<'s> {
    fleet: &'s Fleet,
    resource: &'s str,
    /// A node without them counts as one that holds nothing.
    labels: &'s NodeLabels,
    history: &'s CapacityHistory,
    sources: &'s Sources,
}

type Members<'s, 'a> = BTreeMap<Option<(SourceKind, &'s str)>, Vec<Member<'a>>>;

impl<'s> Surveyor<'s> {
    fn groups<'a: 's>(&self, counted: &[Member<'a>]) -> Vec<Group<'s, 'a>> {
        let Self { fleet, resource, labels, history, sources } = *self;
        let locality = Locality::of(&fleet.machine_groups, &fleet.nodes);
        let origins = sources.origins(fleet, &locality, history);
        let mut members = self.assign(counted, &Owners::new(fleet, origins.keys().copied()));
        let sibling_shapes = self.sibling_shapes(&members);

        let mut groups = Vec::new();
        for ((kind, name), origin) in origins {
            let members = members.remove(&Some((kind, name))).unwrap_or_default();
            let live = live_units(&members);
            let last_seen = history.shape(kind, name);
            let (share, is_fixed) = match origin {
                Origin::Pool(pool) => (pool.share_where(&fleet.overlays, resource, labels, &members), false),
                Origin::Machines(group) => {
                    let stated = group.stated_shape(&fleet.machine_templates, &fleet.device_classes, resource);
                    let share = group.share(stated, labels, &members, last_seen);
                    let is_ours = sources.reported.contains_key(name);
                    (if is_ours { share } else { locality.qualify(share, &members) }, !group.may_shrink())
                }
                Origin::Autoscaler(size) => {
                    let sibling = sibling_shapes.get(name).map(|shape| (shape.clone(), Evidence::SiblingZone));
                    let shape = Shape::find(&members, sibling.or_else(|| autoscaler::named_shape(name)), last_seen);
                    let room = sources.zones.shared.get(name).copied();
                    (autoscaler::share(size, room, shape.as_ref(), &members), size.min == size.max)
                }
                Origin::OnDemand(class) => (on_demand::share(class, resource, labels), false),
                Origin::Remembered(figure) => (
                    Share::between(figure.at_least.max(live), figure.at_most.max(live), "as last read".to_owned()),
                    false,
                ),
            };
            let is_idle = matches!(origin, Origin::Pool(pool) if pool.is_unready && share.at_most > live);
            let caution = is_idle.then(|| {
                format!("NodePool {} is not Ready and launches nothing for now, though it is counted", text::name(name))
            });
            let is_remembered = matches!(origin, Origin::Remembered(_));
            groups.push(Group { kind, name, members, share, is_fixed, is_remembered, caution });
        }
        if let Some(members) = members.remove(&None) {
            let share = Share::of_nodes(&members);
            let is_fixed = sources.unread.is_empty();
            groups.push(Group { is_fixed, ..Group::new(SourceKind::Nodes, "in no group", members, share) });
        }
        groups
    }

    fn assign<'a: 's>(&self, counted: &[Member<'a>], owners: &Owners<'s>) -> Members<'s, 'a> {
        let mut members = Members::new();
        for mut member in counted.iter().copied() {
            let owner = owners.of(member.node);
            if !member.node.labels.contains_all(self.labels) {
                let gives_shape = matches!(owner, Some((SourceKind::NodeGroup | SourceKind::MachineGroup, _)));
                let is_unknown = gives_shape && member.units != Some(0) && member.node.may_stand_for(self.labels);
                member.units = if is_unknown { None } else { Some(0) };
            }
            members.entry(owner).or_default().push(member);
        }
        members
    }

    /// For each GKE group, the largest node of its pool. A zone with nodes knows better than one that remembers.
    fn sibling_shapes(&self, members: &Members<'s, '_>) -> BTreeMap<&'s str, Shape> {
        let pools = gke::pools(&self.sources.reported);
        let mut largest: BTreeMap<&str, Shape> = BTreeMap::new();
        for (&name, &pool) in &pools {
            let members = members.get(&Some((SourceKind::NodeGroup, name))).map_or(&[][..], Vec::as_slice);
            if let Some((shape, Evidence::Nodes)) =
                Shape::find(members, None, self.history.shape(SourceKind::NodeGroup, name))
            {
                largest.entry(pool).and_modify(|known| known.units = known.units.max(shape.units)).or_insert(shape);
            }
        }
        pools.into_iter().filter_map(|(name, pool)| Some((name, largest.get(pool)?.clone()))).collect()
    }

    fn add_up<'a>(&self, mut groups: Vec<Group<'s, 'a>>) -> Survey<'a> {
        let history = self.remember(&groups);
        let mut cautions: Vec<_> = groups.iter().filter_map(|group| group.caution.clone()).collect();
        for (&kind, why) in &self.sources.unread {
            if self.history.sources.contains_key(&kind) {
                cautions.push(format!("{why}, so the last good figures are used"));
            } else {
                let share = Share::between(Bound::ZERO, Bound::Unbounded, why.clone());
                let is_remembered = kind == SourceKind::NodeGroup && self.sources.rests_on_stray;
                groups.push(Group { is_remembered, ..Group::new(kind, NOT_READ, Vec::new(), share) });
            }
        }
        cautions.sort();
        groups.sort_by_key(|group| (Reverse((group.share.at_most, group.share.at_least)), group.kind, group.name));

        let fixed = groups.iter().filter(|group| group.is_fixed).flat_map(|group| &group.members);
        let stopped = groups.iter().find(|group| group.share.is_stopped_by_limit);
        Survey {
            capacity: Capacity::of(self.resource, groups.iter().map(Group::source).collect()),
            confirmed: groups.iter().map(Group::confirmed).sum(),
            cautions,
            stopped_pool: stopped.map(|pool| format!("NodePool {}: {}", text::name(pool.name), pool.share.detail)),
            fixed_nodes: fixed.map(|member| member.node).filter(|node| node.labels.get(POOL_LABEL).is_none()).collect(),
            largest_node: groups.iter().map(Group::largest_node).max().unwrap_or_default(),
            history,
            valid_until: self.sources.valid_until(),
            counted: Vec::new(),
        }
    }

    fn remember(&self, groups: &[Group<'_, '_>]) -> CapacityHistory {
        let mut next = CapacityHistory {
            autoscaler_missing_since: self.sources.autoscaler_missing_since,
            ignores_strays: !self.sources.may_rest_on_stray,
            ..CapacityHistory::default()
        };
        for kind in [SourceKind::NodePool, SourceKind::MachineGroup, SourceKind::NodeGroup, SourceKind::Devices] {
            if !self.sources.unread.contains_key(&kind) {
                let own = groups.iter().filter(|group| group.kind == kind);
                next.sources.insert(kind, own.map(|group| (group.name.to_owned(), group.figure())).collect());
            } else if let Some(earlier) = self.history.sources.get(&kind) {
                next.sources.insert(kind, earlier.clone());
            }
        }
        next
    }
}
