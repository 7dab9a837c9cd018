//! Turns the outcome of a pass into the add-on's status.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};

use super::figures;
use super::phase::{DEPLOYED, DEPLOYING, Outcome, Report, Standing};
use crate::api::Addon;
use crate::api::status::{KUEUE_AVAILABLE, Phase, Status};
use crate::settings;

const READY: &str = "Ready";
const RECONCILING: &str = "Reconciling";
const STALLED: &str = "Stalled";
pub const TIMED_OUT: &str = "TimedOut";

/// The new status, and how long until it times out.
pub fn describe(addon: &Addon, report: &Report<'_>, now: Timestamp) -> (Status, Option<Duration>) {
    let figures =
        report.decision.map_or_else(|| addon.status.clone(), |(decision, facts)| figures::of(decision, facts));
    let mut standing = Standing::of(addon, report, figures.queues.unwrap_or_default());
    let mut deadline = None;
    if standing.phase == Phase::Deploying && !matches!(report.outcome, Outcome::Paused) {
        let timeout = report.review().map_or_else(settings::default_timeout, |review| review.options.timeout.clone());
        deadline = time_left(addon, timeout.value(), now);
        if deadline.is_none() {
            standing = Standing::new(
                Phase::Failed,
                TIMED_OUT,
                format!("not ready after {timeout}, and still trying: {}", standing.message),
            );
        }
    }
    let conditions = conditions(addon, report, &standing, now);
    let Standing { phase, message, .. } = standing;
    let observed_generation = Some(addon.generation());
    (Status { phase: Some(phase), message, observed_generation, conditions, ..figures }, deadline)
}

/// How long `stored` may stand while `next` is already out of date. Only progress waits: others act on the rest.
pub fn patience(stored: &Status, next: &Status) -> Duration {
    let reason = |status: &Status, type_| status.condition(type_).map(|condition| condition.reason.clone());
    let rest = |status: &Status| {
        let figures =
            Status { phase: None, message: String::new(), queues: None, conditions: Vec::new(), ..status.clone() };
        (figures, reason(status, KUEUE_AVAILABLE))
    };
    match (reason(stored, READY).as_deref(), reason(next, READY).as_deref()) {
        _ if stored == next || rest(stored) != rest(next) => Duration::ZERO,
        (Some(DEPLOYING), Some(DEPLOYING)) => Duration::from_secs(5),
        // Long enough for a repair, and too short for work to be told that it is stuck.
        (Some(DEPLOYED), Some(DEPLOYING)) => Duration::from_secs(1),
        _ => Duration::ZERO,
    }
}

/// A condition that was true of this same generation.
fn true_condition<'a>(addon: &'a Addon, type_: &str) -> Option<&'a Condition> {
    let is_same_change = addon.has_current_status();
    addon.status.condition(type_).filter(|condition| is_same_change && condition.status == "True")
}

fn time_left(addon: &Addon, timeout: Duration, now: Timestamp) -> Option<Duration> {
    if true_condition(addon, STALLED).is_some_and(|condition| condition.reason == TIMED_OUT) {
        return None;
    }
    let started = true_condition(addon, RECONCILING).map_or(now, |condition| condition.last_transition_time.0);
    // Condition times are cut to whole seconds, so one more is allowed.
    (timeout + Duration::from_secs(1)).checked_sub(now.duration_since(started).unsigned_abs())
}

fn conditions(addon: &Addon, report: &Report<'_>, standing: &Standing, now: Timestamp) -> Vec<Condition> {
    let condition = |type_: &str, is_true: bool, reason: &str, message: &str| {
        let status = if is_true { "True" } else { "False" };
        // The timeout counts from this time, so each new change starts it again.
        let unchanged = if type_ == RECONCILING && is_true {
            true_condition(addon, type_)
        } else {
            addon.status.condition(type_).filter(|old| old.status == status)
        };
        let whole_seconds = || Time(Timestamp::from_second(now.as_second()).unwrap_or(now));
        Condition {
            type_: type_.to_owned(),
            status: status.to_owned(),
            reason: reason.to_owned(),
            message: message.to_owned(),
            observed_generation: Some(addon.generation()),
            last_transition_time: unchanged.map_or_else(whole_seconds, |old| old.last_transition_time.clone()),
        }
    };
    let of_phases = |type_: &str, phases: &[Phase]| {
        let is_true = !matches!(report.outcome, Outcome::Paused) && phases.contains(&standing.phase);
        condition(type_, is_true, &standing.reason, if is_true || type_ == READY { &standing.message } else { "" })
    };
    let mut conditions = vec![
        of_phases(READY, &[Phase::Deployed]),
        of_phases(RECONCILING, &[Phase::Deploying, Phase::Deleting]),
        of_phases(STALLED, &[Phase::Refused, Phase::Failed]),
    ];
    match &report.availability {
        Some(Ok(())) => conditions.push(condition(KUEUE_AVAILABLE, true, "Available", "Kueue's webhook answers")),
        Some(Err(cause)) => conditions.push(condition(KUEUE_AVAILABLE, false, "Unavailable", cause)),
        None => conditions.extend(addon.status.condition(KUEUE_AVAILABLE).cloned()),
    }
    conditions
}
