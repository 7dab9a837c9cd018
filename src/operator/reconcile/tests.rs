//! What a pass reports, and what it takes from the facts.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::phase::{Outcome, Report};
use super::readiness::{self, Progress};
use super::{gang, status};
use crate::api::Addon;
use crate::api::status::{Phase, Status};
use crate::facts::Facts;
use crate::plan::{Decision, Inputs};
use crate::state::{Installation, State};
use crate::testing::{NOW, addon, facts, kueue, merged, node, released_reasons};

fn spec(queueing: Value) -> Value {
    let mut spec = json!({});
    spec["spec"]["configuration"]["workloadQueueing"] = queueing;
    spec
}

fn with_quota(gpus: u64) -> Value {
    spec(json!({"clusterQueues": [{"name": "a", "quota": {"gpu": gpus}}]}))
}

fn dry_run() -> Value {
    merged(with_quota(4), json!({"spec": {"options": {"dryRun": true}}}))
}

fn decide(document: &Value, facts: &Facts) -> Decision {
    let (installation, state) = (&Installation::default(), &State::default());
    Decision::make(
        document,
        Inputs { installation, state, facts, now: NOW, is_forced: false, is_adopting: false },
        true,
    )
}

fn described(addon: &Addon, outcome: Outcome, now: Timestamp) -> Status {
    let facts = facts(&[node("n", 8, json!({}))]);
    let decision = decide(&addon.document, &facts);
    let availability = Some(if matches!(outcome, Outcome::Stuck(_)) { Err("down".to_owned()) } else { Ok(()) });
    status::describe(addon, &Report { decision: Some((&decision, &facts)), outcome, availability }, now).0
}

fn waiting() -> Outcome {
    Outcome::Progress(Progress::Waiting("a policy denies it".to_owned()))
}

#[test]
fn each_outcome_has_its_phase_and_every_released_reason_is_still_given() {
    let (done, cause) = (|| Outcome::Progress(Progress::Done), || "cause".to_owned());
    let deleted = merged(with_quota(4), json!({"metadata": {"deletionTimestamp": NOW}}));
    let mut given = BTreeSet::from([status::TIMED_OUT.to_owned()]);
    for (body, outcome, phase, true_condition) in [
        (with_quota(4), done(), Phase::Deployed, Some("Ready")),
        (with_quota(4), waiting(), Phase::Deploying, Some("Reconciling")),
        (with_quota(4), Outcome::Paused, Phase::Deploying, None),
        (with_quota(4), Outcome::Stuck(cause()), Phase::Failed, Some("Stalled")),
        (with_quota(4), Outcome::Progress(Progress::Rejected(cause())), Phase::Failed, Some("Stalled")),
        (with_quota(9), done(), Phase::Refused, Some("Stalled")),
        (dry_run(), done(), Phase::DryRun, None),
        (deleted.clone(), waiting(), Phase::Deleting, Some("Reconciling")),
        (deleted, Outcome::Blocked(cause()), Phase::Deleting, Some("Reconciling")),
    ] {
        let status = described(&addon(body), outcome, NOW);
        let true_ones = status.conditions[..3].iter().filter(|condition| condition.status == "True");
        assert_eq!(true_ones.map(|condition| &condition.type_).collect::<Vec<_>>(), Vec::from_iter(true_condition));
        assert_eq!(status.phase, Some(phase));
        given.extend(status.conditions.into_iter().map(|condition| condition.reason));
    }
    released_reasons("condition").for_each(|reason| assert!(given.contains(reason.as_str().unwrap()), "{reason}"));
}

#[test]
fn a_spec_that_is_not_in_force_does_not_hide_a_failing_repair() {
    for body in [with_quota(9), dry_run()] {
        assert!(described(&addon(body), waiting(), NOW).message.ends_with("not in place: a policy denies it"));
    }
}

#[test]
fn the_same_outcome_later_gives_the_same_status() {
    let mut addon = addon(with_quota(4));
    addon.status = described(&addon, waiting(), NOW);
    assert_eq!(described(&addon, waiting(), NOW + SignedDuration::from_secs(20)), addon.status);
}

#[test]
fn only_a_report_of_progress_may_wait() {
    let of = |gpus, outcome| described(&addon(with_quota(gpus)), outcome, NOW);
    let (deploying, deployed) = (of(4, waiting()), of(4, Outcome::Progress(Progress::Done)));
    let further = Status { message: "nearly".to_owned(), ..deploying.clone() };
    let mut unavailable = further.clone();
    unavailable.conditions[3].reason = "Unavailable".to_owned();
    for (stored, next, seconds) in [
        (&deploying, &further, 5),
        (&deployed, &deploying, 1),
        (&deploying, &deploying, 0),
        (&deploying, &deployed, 0),
        (&deploying, &unavailable, 0),
        (&deploying, &Status { observed_generation: Some(9), ..further.clone() }, 0),
        (&deployed, &of(2, waiting()), 0),
        (&of(9, waiting()), &deploying, 0),
        (&of(4, Outcome::Paused), &deploying, 0),
        (&deploying, &of(4, Outcome::Paused), 0),
    ] {
        assert_eq!(status::patience(stored, next).as_secs(), seconds, "{stored:?} to {next:?}");
    }
}

#[test]
fn a_change_times_out_stays_so_and_the_next_change_starts_afresh() {
    let (mut addon, later) = (addon(with_quota(4)), NOW + SignedDuration::from_hours(1));
    for (generation, now, phase) in
        [(1, NOW, Phase::Deploying), (1, later, Phase::Failed), (1, later, Phase::Failed), (2, later, Phase::Deploying)]
    {
        addon.metadata.generation = Some(generation);
        addon.status = described(&addon, waiting(), now);
        assert_eq!(addon.status.phase, Some(phase));
    }
}

#[test]
fn the_queues_are_not_ready_until_they_exist_and_are_active() {
    let progress = |queues: &[Value]| {
        let facts = facts(&[queues, &[node("n", 8, json!({}))]].concat());
        let decision = decide(&with_quota(4), &facts);
        let plan = decision.in_force().unwrap();
        (
            readiness::of_queues(plan, &facts),
            plan.desired.queues.iter().map(|manifest| manifest.stamped(None)).collect(),
        )
    };
    let (missing, queues): (_, Vec<_>) = progress(&[]);
    assert!(missing.cause().unwrap().ends_with("is being created"));
    assert_eq!(progress(&queues).0.cause(), Some("Kueue is activating the queues"));
    let active = json!({"status": {"conditions": [{"type": "Active", "status": "True"}]}});
    assert_eq!(
        progress(&queues.into_iter().map(|queue| merged(queue, active.clone())).collect::<Vec<_>>()).0,
        Progress::Done
    );
}

#[test]
fn gang_scheduling_counts_as_off_without_a_stated_timeout_in_any_release() {
    let decision = decide(&spec(json!({"gangScheduling": {"enabled": true}})), &facts(&[node("n", 8, json!({}))]));
    let mut setup = decision.in_force().unwrap().desired.kueue.clone().unwrap();
    for version in ["v0.17.0", "v0.19.2"] {
        setup.version = version.parse().unwrap();
        assert!(gang::is_turning_on(&setup, &facts(&kueue(&json!({})))));
        assert!(!gang::is_turning_on(&setup, &facts(&kueue(&json!({"waitForPodsReady": {"timeout": "10m"}})))));
    }
}
