//! The groups that a fleet has, each once, and where each one's figures come from.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;

use super::fleet::Fleet;
use super::group::{Groups, Size, SourceKind};
use super::history::{CapacityHistory, Figure};
use super::karpenter::NodePool;
use super::machines::{Locality, MachineGroup};
use super::on_demand::{self, AUTO_PROVISIONING, ComputeClass};
use super::{autoscaler, gke};

/// The autoscaler deletes its status when it shuts down. Away for longer, it is taken as removed.
const AUTOSCALER_GRACE: Duration = Duration::from_hours(1);

pub enum Origin<'a> {
    Pool(&'a NodePool),
    Machines(&'a MachineGroup),
    Autoscaler(Size),
    /// Pools that GKE may make: for a class, or else by auto-provisioning.
    OnDemand(Option<&'a ComputeClass>),
    Remembered(&'a Figure),
}

/// What can be known of the sources at this moment.
pub struct Sources {
    /// The autoscaler's groups.
    pub reported: Groups,
    pub zones: gke::Zones,
    /// Once seen it is remembered, since GKE deletes the pools that show it.
    auto_provisions: bool,
    /// The sources that cannot be read, and why.
    pub unread: BTreeMap<SourceKind, String>,
    pub autoscaler_missing_since: Option<Timestamp>,
    /// An earlier release took its figures from a status that is no longer believed. They stand for as long
    /// as that status does, so that an upgrade cuts no quota.
    pub rests_on_stray: bool,
    /// Whether such a status may still be the one behind the figures, as while its autoscaler restarts.
    pub may_rest_on_stray: bool,
}

impl Sources {
    /// `of_resource` is the history of the whole resource, which a flavor that is new has no part of.
    pub fn of(fleet: &Fleet, history: &CapacityHistory, of_resource: &CapacityHistory, now: Timestamp) -> Self {
        let mut sources = Self {
            reported: Groups::new(),
            zones: gke::Zones { limits: of_resource.pool_limits.clone(), ..gke::Zones::default() },
            auto_provisions: false,
            unread: fleet.unread.clone(),
            autoscaler_missing_since: None,
            rests_on_stray: false,
            may_rest_on_stray: false,
        };
        let last_groups = history.sources.get(&SourceKind::NodeGroup);
        let had_groups = last_groups.is_some_and(|groups| !groups.is_empty());
        let believed_any =
            !history.ignores_strays && !history.sources.is_empty() && (had_groups || last_groups.is_none());
        let since = history.autoscaler_missing_since.unwrap_or(now);
        let why = match autoscaler::groups(&fleet.autoscalers) {
            Some(Ok(reported)) => {
                let auto_provisions = on_demand::shows_auto_provisioning(&reported)
                    || of_resource.figure(SourceKind::NodeGroup, AUTO_PROVISIONING).is_some();
                return Self {
                    zones: gke::Zones::of(&reported, &of_resource.pool_limits),
                    auto_provisions,
                    reported,
                    ..sources
                };
            }
            _ if fleet.unread.contains_key(&SourceKind::NodeGroup) => {
                return Self { may_rest_on_stray: believed_any, ..sources };
            }
            Some(Err(unusable)) => unusable.to_string(),
            None if believed_any && !fleet.stray_autoscalers.is_empty() => {
                sources.rests_on_stray = true;
                "the cluster autoscaler's status is in a namespace that the chart does not name".to_owned()
            }
            None if had_groups && grace_ends(since) > now => {
                sources.autoscaler_missing_since = Some(since);
                "the cluster autoscaler's status has gone, for less than an hour so far".to_owned()
            }
            None => return Self { zones: gke::Zones::default(), ..sources },
        };
        sources.may_rest_on_stray =
            believed_any && (sources.rests_on_stray || sources.autoscaler_missing_since.is_some());
        sources.unread.insert(SourceKind::NodeGroup, why);
        sources
    }

    /// When time alone changes them.
    pub fn valid_until(&self) -> Option<Timestamp> {
        self.autoscaler_missing_since.map(grace_ends)
    }

    /// Revisions of a MachineDeployment, and status entries for objects that are counted, drop out.
    pub fn origins<'a>(
        &'a self,
        fleet: &'a Fleet,
        locality: &Locality<'_>,
        history: &'a CapacityHistory,
    ) -> BTreeMap<(SourceKind, &'a str), Origin<'a>> {
        let machine_names: BTreeSet<&str> = fleet.machine_groups.iter().map(|group| group.name.as_str()).collect();
        let machines = fleet.machine_groups.iter().filter(|group| {
            !group.parent.as_deref().is_some_and(|parent| machine_names.contains(parent))
                && !locality.is_elsewhere(group)
        });
        let autoscaled = self.reported.iter().filter(|(name, _)| !machine_names.contains(name.as_str()));

        let mut origins = BTreeMap::new();
        for pool in &fleet.pools {
            origins.insert((SourceKind::NodePool, pool.name.as_str()), Origin::Pool(pool));
        }
        for group in machines {
            origins.insert((SourceKind::MachineGroup, group.name.as_str()), Origin::Machines(group));
        }
        for (name, size) in autoscaled {
            origins.insert((SourceKind::NodeGroup, name.as_str()), Origin::Autoscaler(*size));
        }
        for class in &fleet.compute_classes {
            origins.insert((SourceKind::NodePool, class.name.as_str()), Origin::OnDemand(Some(class)));
        }
        if self.auto_provisions {
            origins.insert((SourceKind::NodeGroup, AUTO_PROVISIONING), Origin::OnDemand(None));
        }
        for (kind, figures) in history.sources.iter().filter(|(kind, _)| self.unread.contains_key(kind)) {
            let repeats_a_figure = |of: SourceKind, name: &str| {
                of == SourceKind::NodeGroup && *kind == SourceKind::MachineGroup && figures.contains_key(name)
            };
            origins.retain(|(of, name), _| of != kind && !repeats_a_figure(*of, name));
            origins.extend(figures.iter().map(|(name, figure)| ((*kind, name.as_str()), Origin::Remembered(figure))));
        }
        origins
    }
}

fn grace_ends(since: Timestamp) -> Timestamp {
    since.saturating_add(AUTOSCALER_GRACE).unwrap_or(since)
}
