//! When the next pass starts: once something has changed that the last one rested on.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, sleep, sleep_until};

use super::burst::Burst;
use crate::cluster::{Changes, Snapshot, Store};
use crate::operator::runtime::{Pace, compute};
use crate::plan::{Decision, Reliance};

/// Catches a certificate that ages, and a status that someone else has overwritten.
const RESYNC: Duration = Duration::from_mins(5);
const SHORTEST_REST_FROM_WORK: Duration = Duration::from_millis(250);

pub struct Trigger {
    store: Arc<Store>,
    changes: Changes,
    deadline: Instant,
    burst: Burst,
    /// The work that the last pass rested on, and how that stood.
    followed: Option<(Arc<[Reliance]>, Vec<u64>)>,
    pace: Pace,
}

impl Trigger {
    pub fn new(store: Arc<Store>) -> Self {
        Self {
            changes: store.changes(),
            store,
            deadline: Instant::now(),
            burst: Burst::default(),
            followed: None,
            pace: Pace::new(SHORTEST_REST_FROM_WORK),
        }
    }

    /// At the start of a pass, before it takes its snapshot.
    pub fn arm(&mut self) {
        self.changes = self.store.changes();
        self.deadline = Instant::now() + RESYNC;
        self.followed = None;
    }

    pub fn within(&mut self, delay: Option<Duration>) {
        if let Some(delay) = delay {
            self.deadline = self.deadline.min(Instant::now() + delay);
        }
    }

    pub fn note_planning(&mut self, took: Duration) {
        self.burst.note_planning(took);
        self.pace.note_work(took);
    }

    /// `snapshot` is what the decision was made on.
    pub async fn follow(&mut self, decision: &Decision, follows_all_work: bool, snapshot: Arc<Snapshot>) {
        let expiry = decision.reviews().filter_map(|review| review.valid_until).min();
        self.within(expiry.map(|until| Duration::try_from(Timestamp::now().duration_until(until)).unwrap_or_default()));
        let mut reliances: Vec<_> = decision.reviews().map(|review| review.reliance.clone()).collect();
        if follows_all_work {
            reliances.push(Reliance::everything());
        }
        let reliances: Arc<[_]> = reliances.into();
        let shared = reliances.clone();
        let (then, _) = compute(move || fingerprints(&shared, &snapshot)).await;
        self.followed = Some((reliances, then));
    }

    /// Whether to leave the status to the next pass, if that is due already.
    pub fn puts_off_status(&mut self, patience: Duration) -> bool {
        let is_next_due = self.changes.of_cluster.has_changed().unwrap_or_default();
        self.burst.puts_off_status(if is_next_due { patience } else { Duration::ZERO }, Instant::now())
    }

    pub async fn wait(&mut self) {
        sleep(self.burst.rest()).await;
        let rested = Instant::now();
        let Self { store, changes: Changes { of_cluster, of_anything }, followed, pace, .. } = self;
        let work_has_changed = async {
            let Some((reliances, then)) = followed else { return std::future::pending().await };
            loop {
                pace.rest().await;
                let _ = of_anything.changed().await;
                let (store, reliances) = (store.clone(), reliances.clone());
                let (now, took) =
                    compute(move || store.snapshot().map(|snapshot| fingerprints(&reliances, &snapshot))).await;
                pace.note_work(took);
                if now.is_ok_and(|now| now != *then) {
                    return;
                }
            }
        };
        tokio::select! {
            _ = of_cluster.changed() => {}
            () = work_has_changed => {}
            () = sleep_until(self.deadline) => {}
        }
        self.burst.note_idling(rested.elapsed());
    }
}

fn fingerprints(reliances: &[Reliance], snapshot: &Snapshot) -> Vec<u64> {
    reliances.iter().map(|reliance| reliance.fingerprint(&snapshot.facts)).collect()
}
