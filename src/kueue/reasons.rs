//! Every reason that a shipped Kueue gives in a Workload's conditions, and what it tells us.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Preempted,
    GangTimeout,
    CheckFailed,
    QueueStopped,
    NodeFailed,
    /// To a flavor that it prefers, or by the cluster that sent it here.
    Moved,
    Deactivated,
    TimedOut,
    RetriesSpent,
    AdmissionGated,
    Inadmissible,
    ScaledToZero,
    /// The quota, the flavors, the nodes or the line tell the same, and with figures.
    WorkedOut,
    /// It keeps no work from starting.
    NoCause,
}

/// `None` for one of a release that we do not ship.
pub fn meaning(reason: &str) -> Option<Meaning> {
    Some(match reason {
        "Preempted" => Meaning::Preempted,
        "PodsReadyTimeout" => Meaning::GangTimeout,
        "AdmissionCheck" => Meaning::CheckFailed,
        "ClusterQueueStopped" | "LocalQueueStopped" => Meaning::QueueStopped,
        "NodeFailures" => Meaning::NodeFailed,
        "FlavorMigration" | "EvictedOnManagerCluster" => Meaning::Moved,
        "Deactivated" => Meaning::Deactivated,
        "MaximumExecutionTimeExceeded" => Meaning::TimedOut,
        "RequeuingLimitExceeded" => Meaning::RetriesSpent,
        "AdmissionGated" => Meaning::AdmissionGated,
        "Inadmissible" | "Misconfigured" => Meaning::Inadmissible,
        "OnHold" => Meaning::ScaledToZero,
        "Pending"
        | "PendingEvaluation"
        | "Waiting"
        | "WaitingForPodsReady"
        | "WaitingForQuota"
        | "ExceedsMaxQuota"
        | "NoMatchingFlavor"
        | "TopologyPlacementFailed"
        | "WaitingForPreemptedWorkloads"
        | "Suspended"
        | "NoReservation"
        | "UnsatisfiedAdmissionChecks"
        | "PendingDelayedTopologyRequests"
        | "PreemptionGated"
        | "WaitForStart"
        | "WaitForRecovery" => Meaning::WorkedOut,
        "InClusterQueue"
        | "InCohortReclamation"
        | "InCohortFairSharing"
        | "InCohortReclaimWhileBorrowing"
        | "Reactivated"
        | "BackoffFinished"
        | "ClusterQueueRestarted"
        | "LocalQueueRestarted"
        | "Started"
        | "Recovered"
        | "WorkloadSliceReplaced"
        | "Succeeded"
        | "Failed"
        | "OutOfSync"
        | "OwnerNotFound" => Meaning::NoCause,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::kueue::Version;

    /// Kueue declares these beside the reasons, and in the same way.
    const CONDITION_TYPES: [&str; 9] = [
        "Admitted",
        "BlockedOnPreemptionGates",
        "DeactivationTarget",
        "Evicted",
        "Finished",
        "PodsReady",
        "QuotaReserved",
        "Requeued",
        "WaitingForReplacementPods",
    ];

    #[test]
    fn every_condition_reason_of_every_shipped_release_is_known() {
        for version in Version::SHIPPED {
            let path = format!("{}/.tools/manifests/workload_types-{version}.go", env!("CARGO_MANIFEST_DIR"));
            let source = std::fs::read_to_string(path).expect("run scripts/setup.sh test");
            let plain_constant = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [_, "=", value] | [_, "string", "=", value] => serde_json::from_str::<String>(value).ok(),
                _ => None,
            };
            let mut reasons: Vec<_> = source.lines().filter_map(plain_constant).collect();
            assert!(reasons.len() > 25, "{version}: {reasons:?}");
            reasons.retain(|reason| !CONDITION_TYPES.contains(&reason.as_str()) && super::meaning(reason).is_none());
            assert_eq!(reasons, [""; 0], "{version}");
        }
    }
}
