//! Carries out the [gate](crate::limits::gate) on the Workloads that exist. A webhook does it for new ones.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tracing::{info, warn};

use super::runtime::{Context, Pace, compute, each};
use crate::base::{calendar, retry, text};
use crate::cluster::{CallError, Received, call, lookup};
use crate::explain::{Access, Queues};
use crate::facts::Lineage;
use crate::kueue::workload::{self, Workload};
use crate::limits::gate::{self, Move, Round, Standing};

const SHORTEST_REST: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// In one round.
const MOST_WORKLOADS: usize = 100;

struct Due {
    namespace: String,
    name: String,
    uid: String,
    step: Move,
}

pub async fn run(context: &Arc<Context>) -> Infallible {
    let mut pace = Pace::new(SHORTEST_REST);
    let mut delays = retry::delays(LONGEST_RETRY);
    loop {
        let mut changes = context.store.changes();
        let shared = context.clone();
        let ((due, next_deadline), took) = compute(move || round(&shared)).await;
        pace.note_work(took);
        let retry = match each(&due, |due| carry_out(context, due)).await {
            Ok(()) => {
                delays = retry::delays(LONGEST_RETRY);
                None
            }
            Err(error) => {
                if !error.is_conflict() {
                    warn!(error = text::causes(&error), "a hold or a limit is not carried out");
                }
                delays.next()
            }
        };
        pace.rest().await;
        let left = |at| Timestamp::now().duration_until(calendar::timestamp(at)).try_into().unwrap_or_default();
        let delay = retry.into_iter().chain(next_deadline.map(left)).min();
        tokio::select! {
            _ = changes.of_anything.changed() => {}
            () = tokio::time::sleep(delay.unwrap_or_default()), if delay.is_some() => {}
        }
    }
}

/// What is due now, and the Unix second at which the next time limit runs out.
fn round(context: &Context) -> (Vec<Due>, Option<i64>) {
    let snapshot = match context.store.snapshot() {
        Ok(snapshot) if !snapshot.is_paused() && gate::is_in_use(&snapshot.facts) => snapshot,
        _ => return (Vec::new(), None),
    };
    let now = Timestamp::now().as_second();
    let queues = Queues::new(&snapshot.facts, Access::Cluster, context.config.installation.unqueued_namespaces(), now);
    let round = Round::of(&snapshot.facts, &queues, now);
    let due = round.moves.into_iter().take(MOST_WORKLOADS).map(|(workload, step)| Due {
        namespace: workload.namespace.clone(),
        name: workload.name.clone(),
        uid: workload.uid.clone(),
        step,
    });
    (due.collect(), round.next_deadline)
}

/// Only if fresh objects call for the same: the watch of the work may lag behind that of its Workload.
async fn carry_out(context: &Context, Due { namespace, name, uid, step }: &Due) -> Result<(), CallError> {
    let writer = context.writer();
    let resource = workload::resource();
    let fresh =
        call(format!("read Workload {namespace}/{name}"), writer.api(&resource, namespace).get_opt(name)).await?;
    let Some(Received(object)) = fresh else { return Ok(()) };
    let workload = Workload::read(&object);
    if workload.uid != *uid || workload.finished_at.is_some() {
        return Ok(());
    }
    let is_still_due = if let Move::Stop(_) = step {
        workload.is_active && workload.is_admitted()
    } else {
        let makers = lookup::makers(&context.client, &workload).await?;
        Move::of(&workload, Standing::of(&Lineage::among(makers.iter()), &workload), step.gate()) == Some(*step)
    };
    if is_still_due {
        writer.edit(&resource, &object.metadata, step.patch()).await?;
        info!(work = %workload, ?step, "moved the gate");
    }
    Ok(())
}
