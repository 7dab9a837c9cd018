//! Keeps the [record of runs](crate::usage). Every copy observes, and the leader writes.
//!
//! It is a task of its own, so a record that cannot be written holds up no repair.

mod alarms;
mod files;
mod odometer;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, stream};
use jiff::Timestamp;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep};
use tracing::{debug, warn};

use self::files::{Files, Head, WriteError};
use self::odometer::Odometer;
use super::runtime::Context;
use crate::api::status::KUEUE_AVAILABLE;
use crate::base::retry::{self, Delays};
use crate::base::{calendar, text};
use crate::cluster::{Snapshot, lookup};
use crate::facts::Lineage;
use crate::object::{Key, Kind};
use crate::usage::transition::{Holding, Transition};
use crate::usage::{Ledger, Observer, Origin, Run};

const TICK: Duration = Duration::from_secs(1);
const SHORTEST_REST: Duration = Duration::from_secs(2);
/// The ledger is written whole, so a long one is written less often.
const BYTES_PER_SECOND: usize = 20_000;
const LONGEST_RETRY: Duration = Duration::from_secs(30);
const CONCURRENCY: usize = 8;

pub async fn run(context: Arc<Context>, mut transitions: UnboundedReceiver<Transition>) -> Infallible {
    let mut observer = Observer::default();
    let mut keeper = None;
    loop {
        sleep(TICK).await;
        // What has happened up to now has been seen once the channel is empty.
        let now = Timestamp::now().as_second();
        while let Ok(transition) = transitions.try_recv() {
            observer.see(transition);
        }
        let snapshot = context.store.partial_snapshot();
        if context.tenure.is_held() {
            keeper.get_or_insert_with(|| Keeper::new(&context, now)).tick(&mut observer, &snapshot, now).await;
        } else {
            if keeper.take().is_some() {
                context.store.set_meters(None);
                context.metrics.forget_record();
            }
            observer.forget_until(snapshot.record.as_ref().map_or(i64::MIN, |head| head.settled));
        }
    }
}

struct Keeper<'a> {
    context: &'a Context,
    files: Files<'a>,
    /// As it is stored. It is read again after any failure, since a write may have got through unanswered.
    head: Option<Head>,
    is_stale: bool,
    /// With all that has been seen, if that is more.
    unsaved: Option<Ledger>,
    next_attempt: Instant,
    delays: Delays,
    odometer: Odometer,
}

impl<'a> Keeper<'a> {
    fn new(context: &'a Context, now: i64) -> Self {
        Self {
            context,
            files: Files::new(context),
            head: None,
            is_stale: true,
            unsaved: None,
            next_attempt: Instant::now(),
            delays: retry::delays(LONGEST_RETRY),
            odometer: Odometer::new(now),
        }
    }

    async fn tick(&mut self, observer: &mut Observer, snapshot: &Snapshot, now: i64) {
        let available = snapshot.addon.as_ref().and_then(|addon| addon.status.condition(KUEUE_AVAILABLE));
        let has_kueue = observer.has_runs() || available.is_some_and(|condition| condition.status == "True");
        if !has_kueue && snapshot.record.is_none() && self.head.is_none() {
            return;
        }
        // Until the store is ready, neither the settings nor the owners are known.
        let may_keep = observer.is_watching() && self.context.store.has_been_ready();
        if may_keep && let Err(error) = self.keep(observer, snapshot, now).await {
            if !error.is_conflict() {
                warn!(error = text::causes(&error), "the record of runs is not written");
            }
            if error.is_too_large() {
                observer.give_up_half();
            }
            self.is_stale = true;
            self.next_attempt = Instant::now() + self.delays.next().unwrap_or(LONGEST_RETRY);
        }
        self.context.metrics.set_unrecorded(self.context.recorded_until.get().max(self.odometer.since), now);
    }

    async fn keep(&mut self, observer: &mut Observer, snapshot: &Snapshot, now: i64) -> Result<(), WriteError> {
        let is_due = self.next_attempt <= Instant::now();
        let zone = snapshot.settings().map(|settings| calendar::zone_name(&settings.time_zone));
        self.is_stale |= self.head.as_mut().is_some_and(|head| head.is_behind(snapshot));
        if self.is_stale && is_due {
            let mut head = self.files.load(zone.unwrap_or("UTC"), now).await?;
            head.ledger.until = head.ledger.until.max(self.context.recorded_until.get());
            self.head = Some(head);
            self.is_stale = false;
            observer.has_news = true;
        }
        self.catch_up(observer, snapshot, zone, now).await;
        let Some(head) = &mut self.head else { return Ok(()) };
        if is_due && let Some(next) = &self.unsaved {
            let first_new = head.ledger.next_number();
            let bytes = self.files.save(head, next.clone()).await?;
            self.unsaved = None;
            observer.forget_ended();
            self.odometer
                .add_ended(head.ledger.unfiled().filter(|(number, _)| *number >= first_new).map(|(_, run)| run));
            self.context.recorded_until.raise_to(head.ledger.until);
            self.next_attempt =
                Instant::now() + SHORTEST_REST.max(Duration::from_secs((bytes / BYTES_PER_SECOND) as u64));
            debug!(bytes, "recorded");
        }
        if self.unsaved.is_none() {
            self.context.recorded_until.raise_to(now - Observer::LAG);
            head.ledger.until = head.ledger.until.max(now - Observer::LAG);
            self.odometer.publish(&self.context.metrics, &head.ledger);
            if is_due && head.ledger.is_due_for_filing() {
                self.files.file(head).await?;
            }
            self.delays = retry::delays(LONGEST_RETRY);
        }
        Ok(())
    }

    /// Takes the news into the meters and the alarms, which do not wait for the ledger to be written.
    async fn catch_up(&mut self, observer: &mut Observer, snapshot: &Snapshot, zone: Option<&str>, now: i64) {
        let Some(head) = &self.head else { return };
        let zone = zone.unwrap_or(&head.ledger.meters.time_zone);
        let current = self.unsaved.as_ref().unwrap_or(&head.ledger);
        let has_alarm_news = alarms::are_outdated(self.context, snapshot, current, now);
        if observer.has_news || has_alarm_news || current.meters.time_zone != zone {
            describe(self.context, snapshot, &head.ledger, observer).await;
            let mut next = head.ledger.clone();
            next.set_zone(zone, now);
            next.absorb(observer, now);
            alarms::update(self.context, snapshot, &mut next, current).await;
            self.context.store.set_meters(Some(next.read_meters()));
            self.unsaved = (!head.is_stored() || next.says_more_than(&head.ledger)).then_some(next);
            observer.has_news = false;
            if self.unsaved.is_none() {
                observer.forget_ended();
            }
        }
    }
}

/// Makes a run of each stretch that has none yet.
async fn describe(context: &Context, snapshot: &Snapshot, ledger: &Ledger, observer: &mut Observer) {
    let each = stream::iter(ledger.sift(observer)).for_each_concurrent(CONCURRENCY, |stretch| async move {
        let Some(Holding { workload, origin }) = stretch.undescribed() else { return };
        let Some(held) = &workload.reservation else { return };
        let mut origin = origin.clone().or_else(|| context.store.origin(workload));
        // The watches do not keep work that has ended.
        if origin.is_none() {
            let makers = lookup::makers(&context.client, workload).await.unwrap_or_default();
            origin = Origin::of(&Lineage::among(makers.iter()), workload);
        }
        let queue = context.store.live(&Key::cluster(Kind::ClusterQueue, &held.cluster_queue));
        let cohort = queue.as_ref().and_then(|live| live.as_cluster_queue()?.spec.cohort_name.as_deref());
        let run = Run::of(workload, held, origin.as_ref(), &snapshot.facts, snapshot.settings());
        stretch.describe(Run { cohort: cohort.unwrap_or_default().to_owned(), ..run }.into());
    });
    each.await;
}
