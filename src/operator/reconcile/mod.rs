//! The control loop. There is one add-on, so each pass goes over all of it.

mod adoption;
mod bootstrap;
mod burst;
mod converge;
mod figures;
mod gang;
mod phase;
mod probe;
mod readiness;
mod removal;
mod saved_state;
mod status;
mod sweep;
#[cfg(test)]
mod tests;
mod trigger;
mod uninstall;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;
use tokio::sync::watch;
use tracing::{Instrument, debug, info, info_span, warn};

use self::converge::Converger;
use self::phase::{Outcome, Report};
use self::readiness::Progress;
use self::trigger::Trigger;
use super::events::Note;
use super::runtime::{Context, compute};
use super::webhook;
use crate::api::status::Phase;
use crate::api::{self, Addon};
use crate::base::retry::{self, Delays};
use crate::base::text;
use crate::cluster::lookup::addon_resource;
use crate::cluster::{CallError, Snapshot, Unready};
use crate::plan::{Closing, Decision, changes};
use crate::state::{self, State};

const LONGEST_RETRY: Duration = Duration::from_secs(8);
const LONGEST_PROBE_RETRY: Duration = Duration::from_secs(2);
/// A request that was rejected outright is tried again only this often, or when something changes.
const TERMINAL_RETRY: Duration = Duration::from_mins(2);

pub struct Reconciler<'a> {
    context: &'a Arc<Context>,
    converger: Converger<'a>,
    /// For whoever tells the latecomers.
    closings: watch::Sender<Vec<Closing>>,
    trigger: Trigger,
    delays: Delays,
    is_retrying: bool,
    has_updated_crd: bool,
}

impl<'a> Reconciler<'a> {
    pub fn new(context: &'a Arc<Context>, closings: watch::Sender<Vec<Closing>>) -> Self {
        Self {
            context,
            converger: Converger::new(context),
            closings,
            trigger: Trigger::new(context.store.clone()),
            delays: retry::delays(LONGEST_RETRY),
            is_retrying: false,
            has_updated_crd: false,
        }
    }

    pub async fn run(mut self) -> Infallible {
        let context = self.context;
        let mut number = 0_u64;
        loop {
            number += 1;
            let under_way = context.health.begin_pass();
            self.pass().instrument(info_span!("pass", number)).await;
            context.metrics.observe_pass(context.health.pass_time());
            drop(under_way);
            self.trigger.wait().await;
        }
    }

    async fn pass(&mut self) {
        self.trigger.arm();
        self.is_retrying = false;
        self.converger.has_leftovers = false;
        for outcome in [self.upkeep().await, self.reconcile().await] {
            if let Err(error) = outcome {
                self.note_failure(&error);
            }
        }
        if self.converger.has_leftovers {
            self.retry_within(LONGEST_RETRY);
        }
        if !self.is_retrying {
            self.delays = retry::delays(LONGEST_RETRY);
        }
    }

    async fn upkeep(&mut self) -> Result<(), CallError> {
        let context = self.context;
        let snapshot = context.store.snapshot().ok();
        let crd_points_elsewhere = snapshot
            .as_ref()
            .is_some_and(|snapshot| snapshot.operator_namespace.as_ref() != Some(&context.config.namespace));
        if !self.has_updated_crd || crd_points_elsewhere {
            bootstrap::update_crd(context).await?;
            self.has_updated_crd = true;
        }
        let certificate = webhook::keep_certificate(context, snapshot.is_some()).await;
        let Some(snapshot) = snapshot else { return certificate };
        bootstrap::publish(context, &snapshot).await.and(certificate)
    }

    async fn reconcile(&mut self) -> Result<(), CallError> {
        let (snapshot, unreadable) = match self.context.store.snapshot() {
            Ok(snapshot) => (snapshot, None),
            Err(unready @ Unready::Listing(_)) => {
                debug!(%unready, "waiting");
                return Ok(());
            }
            Err(unready) => (Arc::new(self.context.store.partial_snapshot()), Some(unready)),
        };
        let Some(addon) = &snapshot.addon else {
            self.context.metrics.forget_addon();
            if unreadable.is_none() {
                saved_state::forget_if_never_accepted(self.context, &snapshot).await?;
            }
            return Ok(());
        };
        let is_leaving = addon.is_deleting() && !addon.is_paused();
        if is_leaving && uninstall::keeps_everything(addon, &snapshot) {
            return self.context.writer().set_finalizer(addon, false).await;
        }
        if let Some(unready) = unreadable {
            return self.report_unreadable_source(addon, &unready).await;
        }
        match snapshot.state() {
            Ok(state) => self.act(addon, state, &snapshot).await,
            Err(_) if is_leaving && addon.is_annotated(api::FORCE_UNINSTALL) => {
                self.act(addon, &State::default(), &snapshot).await
            }
            Err(why) => {
                let place = format!("ConfigMap {}/{}", self.context.config.namespace, state::CONFIG_MAP);
                let message = format!(
                    "cannot read the state in {place}: {why}; restore it, or delete it to have the add-on judged as new"
                );
                self.report(addon, &Report::without_plan(Outcome::Stuck(message))).await
            }
        }
    }

    async fn act(&mut self, addon: &Arc<Addon>, state: &State, snapshot: &Arc<Snapshot>) -> Result<(), CallError> {
        let is_paused = addon.is_paused();
        let mut decision = self.decide(addon, snapshot, !is_paused && !addon.is_deleting()).await;
        let outcome = if is_paused {
            Ok(Outcome::Paused)
        } else if !addon.is_deleting() {
            self.carry_out(addon, state, &mut decision, snapshot).await.map(Outcome::Progress)
        } else if let Some(blockers) = uninstall::blockers(self.context, addon, &state.decisions, &snapshot.facts) {
            // The work that is waited for needs Kueue and its queues.
            self.carry_out(addon, state, &mut decision, snapshot).await.map(|_| Outcome::Blocked(blockers))
        } else {
            uninstall::proceed(self.context, addon, state, snapshot).await
        };
        self.trigger.follow(&decision, addon.is_deleting() || self.converger.is_sparing_work, snapshot.clone()).await;
        let outcome = match outcome {
            Ok(Outcome::Gone) => return Ok(()),
            Ok(outcome) => outcome,
            Err(error) if error.is_conflict() => return Err(error),
            Err(error) => {
                self.note_failure(&error);
                Outcome::of_error(&error)
            }
        };
        if matches!(outcome, Outcome::Progress(Progress::Probing(_))) {
            self.retry_within(LONGEST_PROBE_RETRY);
        }
        let availability = self.converger.availability.clone();
        self.report(addon, &Report { decision: Some((&decision, &snapshot.facts)), outcome, availability }).await
    }

    async fn decide(&mut self, addon: &Arc<Addon>, snapshot: &Arc<Snapshot>, may_take_effect: bool) -> Decision {
        let (context, addon, snapshot) = (self.context.clone(), addon.clone(), snapshot.clone());
        let (decision, took) = compute(move || {
            let inputs = snapshot.inputs(&context.config.installation, |key| addon.is_annotated(key));
            Decision::make(&addon.document, inputs, may_take_effect)
        })
        .await;
        self.trigger.note_planning(took);
        decision
    }

    /// Remembers the decision, then acts on it, so that a crash in between loses nothing. If it cannot
    /// be remembered, the spec that was saved last stays in force and in repair.
    async fn carry_out(
        &mut self,
        addon: &Arc<Addon>,
        state: &State,
        decision: &mut Decision,
        snapshot: &Arc<Snapshot>,
    ) -> Result<Progress, CallError> {
        let context = self.context;
        let next = decision.next_state(state);
        let is_new_decision = next.decisions != state.decisions;
        // An add-on that has never been in force has nothing to take down.
        let mut remembered =
            if decision.takes_effect { context.writer().set_finalizer(addon, true).await } else { Ok(()) };
        if remembered.is_ok() && is_new_decision {
            remembered = saved_state::save(context, snapshot, next.clone()).await;
        }
        match remembered {
            Err(error) if error.is_conflict() => return Err(error),
            Err(_) if decision.takes_effect => *decision = self.decide(addon, snapshot, false).await,
            _ => {}
        }
        let progress = match decision.in_force() {
            Some(plan) => {
                if *self.closings.borrow() != plan.desired.closings {
                    self.closings.send_replace(plan.desired.closings.clone());
                }
                let progress = self.converger.converge(plan, &addon.status, &snapshot.facts).await;
                if state.decisions.accepted.is_some() && plan.next.accepted != state.decisions.accepted {
                    Note::on_change(addon, &changes::of(plan, &snapshot.facts)).send(context).await;
                }
                progress
            }
            None => Ok(Progress::Done),
        };
        if !is_new_decision
            && next.capacity != state.capacity
            && let Err(error) = saved_state::save(context, snapshot, next).await
        {
            warn!(error = text::causes(&error), "the history of the ceiling is not saved");
        }
        remembered.and(progress)
    }

    async fn report_unreadable_source(&mut self, addon: &Addon, unready: &Unready) -> Result<(), CallError> {
        let progress = Progress::Waiting(format!("the operator {unready}"));
        self.report(addon, &Report::without_plan(Outcome::Progress(progress))).await
    }

    /// The one place where status is written.
    async fn report(&mut self, addon: &Addon, report: &Report<'_>) -> Result<(), CallError> {
        let (status, deadline) = status::describe(addon, report, Timestamp::now());
        self.trigger.within(deadline);
        self.context.metrics.set_addon(&status, report.review().map(|review| &review.findings));
        let is_put_off = self.trigger.puts_off_status(status::patience(&addon.status, &status));
        if status != addon.status && !is_put_off {
            // The uid keeps this verdict off a new add-on of the same name.
            let body = json!({"metadata": {"uid": addon.metadata.uid}, "status": status});
            self.context.writer().apply_status(&addon_resource(), "", api::NAME, body).await?;
            let is_new_spec = status.observed_generation != addon.status.observed_generation;
            if let Some(phase) = status.phase
                && (status.phase != addon.status.phase || phase == Phase::Refused && is_new_spec)
            {
                info!(%phase, detail = status.message, "phase changed");
                Note::on_phase(addon, phase, &status.message).send(self.context).await;
            }
        }
        debug!(phase = status.phase.map(display), "reconciled");
        Ok(())
    }

    fn note_failure(&mut self, error: &CallError) {
        self.context.metrics.count_error(error);
        if !error.is_conflict() {
            warn!(error = text::causes(error), is_terminal = error.is_terminal(), "the pass failed");
        }
        if error.is_terminal() {
            self.trigger.within(Some(TERMINAL_RETRY));
        } else {
            self.retry_within(Duration::MAX);
        }
    }

    fn retry_within(&mut self, longest: Duration) {
        self.is_retrying = true;
        self.trigger.within(self.delays.next().map(|delay| delay.min(longest)));
    }
}
