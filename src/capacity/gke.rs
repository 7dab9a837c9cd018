//! GKE's node pools. A pool has one autoscaler group in each zone, and its limit is for each zone or for all.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::group::Groups;

/// What a pool's maximum counts. This is stored in the history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Limit {
    EachZone,
    AllZones,
}

/// By pool.
pub type Limits = BTreeMap<String, Limit>;

/// A zone whose `maxSize` holds room that the first zone of its pool has too.
#[derive(Clone, Copy)]
pub struct SharedRoom {
    /// The nodes that are its own.
    pub target: u64,
    /// The limit for all zones, in nodes.
    pub total: u64,
    /// False if the pool may have a limit for each zone after all.
    pub is_certain: bool,
}

/// What a status shows of its pools' limits.
#[derive(Default)]
pub struct Zones {
    pub limits: Limits,
    /// By group.
    pub shared: BTreeMap<String, SharedRoom>,
}

impl Zones {
    /// Under one limit for all zones, a zone's `maxSize` is that limit less the other zones' targets. So all have
    /// the same room, and the limit is the first zone's `maxSize` with the targets of the rest.
    pub fn of(groups: &Groups, earlier: &Limits) -> Self {
        let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (group, pool) in pools(groups) {
            let size = groups.get(group).and_then(|size| size.max.zip(size.target));
            members.entry(pool).or_default().push(size.map(|(max, target)| (group, max, target)));
        }
        let mut all = Self::default();
        for (pool, zones) in members {
            let zones: Vec<_> = zones.into_iter().collect::<Option<_>>().unwrap_or_default();
            let maxima: BTreeSet<_> = zones.iter().map(|(_, max, _)| max).collect();
            let rooms: BTreeSet<_> = zones.iter().map(|(_, max, target)| max.saturating_sub(*target)).collect();
            let limit = match (rooms.len(), maxima.len()) {
                (1, 2..) => Some(Limit::AllZones),
                (2.., 1) => Some(Limit::EachZone),
                _ => earlier.get(pool).copied(),
            };
            if let Some(limit) = limit {
                all.limits.insert(pool.to_owned(), limit);
            }
            if rooms.len() == 1 && limit != Some(Limit::EachZone) {
                let mut zones = zones.into_iter();
                let of_first = zones.next().map_or(0, |(_, max, _)| max);
                let total = zones.clone().fold(of_first, |total, (.., target)| total.saturating_add(target));
                for (group, max, target) in zones {
                    let room = SharedRoom { target: target.min(max), total, is_certain: limit.is_some() };
                    all.shared.insert(group.to_owned(), room);
                }
            }
        }
        all
    }
}

/// What the names of a group's nodes start with.
pub(super) fn base_name(group: &str) -> Option<&str> {
    group.rsplit_once("/instanceGroups/")?.1.strip_suffix("-grp")
}

/// The pool of each group, whose groups are named alike up to a hash. GKE cuts long names short, so a
/// name that two groups of one zone share tells nothing.
pub(super) fn pools(groups: &Groups) -> BTreeMap<&str, &str> {
    let mut pools: BTreeMap<_, _> =
        groups.keys().filter_map(|group| Some((group.as_str(), base_name(group)?.rsplit_once('-')?.0))).collect();
    let mut seen = BTreeSet::new();
    let mut ambiguous = BTreeSet::new();
    for (&group, &pool) in &pools {
        let zone = group.split("/instanceGroups/").next();
        if !seen.insert((zone, pool)) {
            ambiguous.insert(pool);
        }
    }
    pools.retain(|_, pool| !ambiguous.contains(pool));
    pools
}

/// The group's name without the URL that GKE puts before it.
pub(super) fn short_name(group: &str) -> &str {
    group.rsplit_once("/instanceGroups/").map_or(group, |(_, name)| name)
}
