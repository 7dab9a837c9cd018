//! The settings that bear on when work starts, and that are not simulated.

use std::fmt;

use serde::Serialize;

use crate::facts::Facts;
use crate::kueue::live_configuration::LiveConfiguration;
use crate::kueue::queue::ClusterQueueSpec;
use crate::quota::no_limit;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum LeftOut {
    AdmissionChecks,
    Topology,
    OrderByUsage,
    ConcurrentAdmission,
    BlockedAdmission,
    GangScheduling,
    Transformations,
    AllowedPriorityClasses,
    DefaultRunTime,
    /// The queue follows it, and it is not known or has no end.
    Ceiling,
}

impl LeftOut {
    /// In the order in which they are declared.
    pub fn of(facts: &Facts, name: &str) -> impl Iterator<Item = Self> {
        let spec = facts.cluster_queue(name).and_then(|live| Some(&live.as_cluster_queue()?.spec));
        let (limits, configuration) = (facts.limits(name), facts.configuration().map(|(_, own)| own));
        let has_gangs = configuration
            .zip(facts.manager())
            .is_some_and(|(own, (_, manager))| own.gang_timeout(manager.assumed_version()).is_some());
        let mut flavors =
            spec.into_iter().flat_map(ClusterQueueSpec::flavors).filter_map(|own| facts.flavor(&own.name));
        let all = [
            (Self::AdmissionChecks, spec.is_some_and(|own| own.admission_checks().next().is_some())),
            (Self::Topology, flavors.any(|flavor| flavor.topology_name.is_some())),
            (Self::OrderByUsage, spec.is_some_and(ClusterQueueSpec::orders_by_usage)),
            (Self::ConcurrentAdmission, spec.is_some_and(|own| own.rest.contains_key("concurrentAdmissionPolicy"))),
            (Self::BlockedAdmission, has_gangs && configuration.is_some_and(LiveConfiguration::blocks_admission)),
            (Self::GangScheduling, has_gangs),
            (Self::Transformations, configuration.is_some_and(|own| !own.transformations().is_empty())),
            (Self::AllowedPriorityClasses, limits.is_some_and(|own| own.priority_classes.is_some())),
            (
                Self::DefaultRunTime,
                limits.and_then(|own| own.run_time).is_some_and(|own| Some(own.default_seconds) != own.max_seconds),
            ),
            (Self::Ceiling, spec.is_some_and(|own| has_endless_gpus(facts, own))),
        ];
        all.into_iter().filter(|(_, is_set)| *is_set).map(|(setting, _)| setting)
    }

    /// Whether quota alone says too little for an estimate. The others only a replay lacks the facts for, or they only end work early.
    pub fn decides_starts(self) -> bool {
        self <= Self::BlockedAdmission
    }
}

fn has_endless_gpus(facts: &Facts, spec: &ClusterQueueSpec) -> bool {
    let mut quotas = spec.flavors().flat_map(|flavor| &flavor.resources);
    quotas.any(|own| facts.is_accelerator(&own.name) && own.nominal_quota >= no_limit(&own.name))
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AdmissionChecks => "admission checks",
            Self::Topology => "placement by topology",
            Self::OrderByUsage => "ordering by past usage",
            Self::ConcurrentAdmission => "concurrent admission",
            Self::BlockedAdmission => "admission that waits for other work's pods",
            Self::GangScheduling => "gang scheduling's timeout",
            Self::Transformations => "resource transformations",
            Self::AllowedPriorityClasses => "the allowed priority classes",
            Self::DefaultRunTime => "the default time limit",
            Self::Ceiling => "the ceiling of a queue that states no GPU quota (give --cluster or gpuCapacity)",
        })
    }
}
