//! How many workloads are admitted or wait, and for how long.

use serde::{Deserialize, Serialize};

use crate::kueue::workload::Workload;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    pub admitted: usize,
    pub waiting: usize,
    pub longest_wait_seconds: Option<i64>,
}

/// How long the admitted workloads waited, in seconds.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct AdmissionTimes {
    pub mean: i64,
    pub median: i64,
    pub p95: i64,
}

impl Tally {
    /// `now` is in Unix seconds.
    pub fn of(workloads: &[&Workload], now: i64) -> Self {
        let waiting = || workloads.iter().filter(|workload| !workload.is_admitted() && !workload.has_timed_out());
        Self {
            admitted: workloads.iter().filter(|workload| workload.is_admitted()).count(),
            waiting: waiting().count(),
            longest_wait_seconds: waiting().map(|workload| now.saturating_sub(workload.queued_at).max(0)).max(),
        }
    }
}

impl AdmissionTimes {
    pub fn of(workloads: &[&Workload]) -> Option<Self> {
        let waits = workloads.iter().filter_map(|workload| Some((workload.admitted_at? - workload.queued_at).max(0)));
        Self::of_waits(&mut waits.collect::<Vec<_>>())
    }

    /// Percentiles are by nearest rank. It sorts them.
    pub(super) fn of_waits(waits: &mut [i64]) -> Option<Self> {
        waits.sort_unstable();
        let percentile = |percent: usize| waits.get((waits.len() * percent).div_ceil(100).checked_sub(1)?).copied();
        let count = i64::try_from(waits.len()).ok()?;
        Some(Self {
            median: percentile(50)?,
            p95: percentile(95)?,
            mean: (waits.iter().sum::<i64>() + count / 2) / count,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::AdmissionTimes;

    #[test]
    fn admission_times_are_by_nearest_rank() {
        assert_eq!(
            AdmissionTimes::of_waits(&mut (1..=19).chain([1000]).rev().collect::<Vec<_>>()),
            Some(AdmissionTimes { mean: 60, median: 10, p95: 19 })
        );
        assert_eq!(AdmissionTimes::of_waits(&mut []), None);
    }
}
