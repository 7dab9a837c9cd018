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

/// A Workload by its namespace, name and uid.
type Due = ([String; 3], Move);

pub async fn run(context: &Arc<Context>) -> Infallible {
    let (mut pace, mut delays) = (Pace::new(SHORTEST_REST), retry::delays(LONGEST_RETRY));
    loop {
        let (mut changes, shared) = (context.store.changes(), context.clone());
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

fn round(context: &Context) -> (Vec<Due>, Option<i64>) {
    let Some(snapshot) = context.store.snapshot().ok().filter(|own| !own.is_paused() && gate::is_in_use(&own.facts))
    else {
        return (Vec::new(), None);
    };
    let (now, unqueued) = (Timestamp::now().as_second(), context.config.installation.unqueued_namespaces());
    let round = Round::of(&snapshot.facts, &Queues::new(&snapshot.facts, Access::Cluster, unqueued, now), now);
    let moves = round.moves.into_iter().take(MOST_WORKLOADS);
    (
        moves.map(|(own, step)| ([&own.namespace, &own.name, &own.uid].map(String::clone), step)).collect(),
        round.next_deadline,
    )
}

/// Only if fresh objects call for the same: the watch of the work may lag behind that of its Workload.
async fn carry_out(context: &Context, ([namespace, name, uid], step): &Due) -> Result<(), CallError> {
    let (writer, resource) = (context.writer(), workload::resource());
    let fresh =
        call(format!("read Workload {namespace}/{name}"), writer.api(&resource, namespace).get_opt(name)).await?;
    let Some(Received(object)) = fresh else { return Ok(()) };
    let workload = Workload::read(&object);
    let is_still_due = match *step {
        _ if workload.uid != *uid || workload.finished_at.is_some() => false,
        Move::Stop(_) => workload.is_active && workload.is_admitted(),
        _ => {
            let makers = lookup::makers(&context.client, &workload).await?;
            Move::of(&workload, Standing::of(&Lineage::among(makers.iter()), &workload), step.gate()) == Some(*step)
        }
    };
    if is_still_due {
        writer.edit(&resource, &object.metadata, step.patch()).await?;
        info!(work = %workload, ?step, "moved the gate");
    }
    Ok(())
}
