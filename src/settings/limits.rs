//! A queue's limits on time, on work and on each user.

use super::field::Field;
use super::finding::Findings;
use super::values;
use crate::api::spec;
use crate::base::calendar::DAY;
use crate::base::{Duration, names, text};
use crate::kueue::queue_limits::{Budget, QueueLimits, RunTime};

/// Kueue keeps a time limit in 32 bits.
const RUN_SECONDS: std::ops::RangeInclusive<i64> = 10..=3650 * DAY;

pub fn read(entry: &spec::ClusterQueue, queue: &Field, findings: &mut Findings) -> QueueLimits {
    let per_user = entry.per_user.clone().unwrap_or_default();
    let jobs = entry.quota.as_ref().and_then(|quota| quota.jobs.as_ref());
    QueueLimits {
        jobs: values::count(jobs, &queue.key("quota").key("jobs"), findings),
        gpu_per_user: values::devices(per_user.gpu.as_ref(), &queue.key("perUser").key("gpu"), findings),
        jobs_per_user: values::count(per_user.jobs.as_ref(), &queue.key("perUser").key("jobs"), findings),
        run_time: entry.run_time.as_ref().and_then(|own| run_time(own, &queue.key("runTime"), findings)),
        budget: entry.budget.as_ref().and_then(|own| budget(own, &queue.key("budget"), findings)),
        priority_classes: entry.priority_classes.clone().inspect(|names| check_classes(names, queue, findings)),
        next_quota_change: None,
        later_quotas: Vec::new(),
    }
}

fn run_time(written: &spec::RunTime, field: &Field, findings: &mut Findings) -> Option<RunTime> {
    let mut seconds = |key: &str, written: &Option<String>| {
        let text = written.as_deref().filter(|text| !text.is_empty())?;
        let seconds = Duration::parse_with_days(text).and_then(|duration| duration.value().as_secs().try_into().ok());
        let problem = || format!("is {}; write a duration from 10s to 3650d, such as 8h or 2d12h", text::quoted(text));
        findings.check(&field.key(key), seconds.filter(|own| RUN_SECONDS.contains(own)).map(Some).ok_or_else(problem))
    };
    let (default, max) = (seconds("default", &written.default), seconds("max", &written.max));
    if let (Some(default), Some(max)) = (default, max)
        && default > max
    {
        let [default, max] = [default, max].map(text::seconds);
        findings.invalid(&field.key("default"), format_args!("is {default}, more than max, which is {max}; lower it"));
    }
    Some(RunTime { default_seconds: default.or(max)?, max_seconds: max })
}

fn budget(written: &spec::Budget, field: &Field, findings: &mut Findings) -> Option<Budget> {
    let faults = findings.refusals.len();
    let hours = field.key("gpuHours");
    let gpu_hours = values::decimal(written.gpu_hours.as_ref(), &hours, findings);
    if gpu_hours.is_none()
        && findings.refusals.len() == faults
        && (written.per.is_some() || written.when_spent.is_some())
    {
        findings.invalid(&hours, "is missing; give the GPU-hours of one period, or remove the budget");
    }
    Some(Budget {
        gpu_hours: gpu_hours?,
        per: written.per.unwrap_or_default(),
        when_spent: written.when_spent.unwrap_or_default(),
    })
}

fn check_classes(names: &[String], queue: &Field, findings: &mut Findings) {
    for (index, name) in names.iter().enumerate().filter(|(_, name)| !names::is_object_name(name)) {
        findings.invalid(
            &queue.key("priorityClasses").entry(index, None),
            format_args!("is {}; write the name of a priority class", text::quoted(name)),
        );
    }
}
