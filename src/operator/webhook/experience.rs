//! The recent runs that estimates go by. They are read only when someone asks, and kept for the next who does.

use std::time::{Duration, Instant};

use tokio::time::timeout;
use tracing::debug;

use crate::cluster::{Snapshot, record};
use crate::operator::runtime::Context;
use crate::usage::Experience;

/// An answer without them is better than none.
const PATIENCE: Duration = Duration::from_secs(2);
/// While the record keeps changing, reading it takes at most one part in so many of the time.
const REST_PER_WORK: u32 = 50;
const LONGEST_REST: Duration = Duration::from_secs(15);

#[derive(Default)]
pub struct KeptExperience {
    pub experience: Experience,
    /// Of the ledger.
    resource_version: Option<String>,
    next_reading: Option<Instant>,
}

impl KeptExperience {
    pub async fn refresh(&mut self, context: &Context, snapshot: &Snapshot) {
        let version = snapshot.record.as_ref().and_then(|head| head.resource_version.clone());
        let started = Instant::now();
        if version == self.resource_version || self.next_reading > Some(started) {
            return;
        }
        if let Ok(Ok(experience)) =
            timeout(PATIENCE, record::experience(&context.client, &context.config.namespace)).await
        {
            self.experience = experience;
            self.resource_version = version;
        } else {
            debug!("the recent runs are not read");
            self.experience.is_unread = true;
        }
        self.next_reading = Some(Instant::now() + (started.elapsed() * REST_PER_WORK).min(LONGEST_REST));
    }
}
