//! Work that a limit or a held flavor keeps waiting. The operator's gate goes by the same decision.

use super::line;
use super::queues::{Queue, Queues};
use super::scene::Scene;
use super::why::{Asker, Obstacle};
use crate::base::Quantity;
use crate::kueue::workload::Workload;
use crate::limits::bars::{self, Bar, Line, Prospect};
use crate::quota::Usage;

impl Line for Queues<'_> {
    fn rank(&self, workload: &Workload) -> impl Ord {
        let (priority, since, _) = line::rank_in(self, workload);
        (priority, since)
    }

    fn prospect(&self, workload: &Workload) -> Prospect {
        let (namespace, name) = (&workload.namespace, &workload.local_queue);
        match self.route(namespace, name) {
            Ok(queue) if self.turns_down(queue, workload, Asker::Work).is_some() => Prospect::Never,
            Err(_) => Prospect::Stopped,
            Ok(_) if workload.gated_by.is_some() || self.stop(namespace, name).is_some() => Prospect::Stopped,
            Ok(Some(queue)) if quota_to_come(self, queue, workload).is_some() => Prospect::Stopped,
            Ok(_) => Prospect::MayStart,
        }
    }
}

pub(super) fn bar<'s>(scene: &'s Scene<'_>, workload: &'s Workload) -> Option<Obstacle<'s>> {
    let queues = &scene.queues;
    let all = scene.memo.bars.get_or_init(|| bars::all(queues.facts, &scene.lineage, queues, queues.now));
    let bar = all.get(&workload.uid).filter(|bar| **bar != Bar::CannotStart)?;
    Some(Obstacle::Barred { queue: queues.facts.queue_of(workload)?, bar })
}

/// If it fits only once a window opens or a hold is lifted.
pub(super) fn quota_to_come<'s>(queues: &'s Queues<'_>, queue: Queue<'s>, workload: &Workload) -> Option<Obstacle<'s>> {
    match queues.window_awaited_by(queue, workload) {
        Some(from) => Some(Obstacle::AwaitingWindow { queue: queue.name, from, behind: None }),
        None => held_flavors(queues, queue, workload),
    }
}

/// If it fits no flavor but those that are held.
fn held_flavors<'s>(queues: &'s Queues<'_>, queue: Queue<'s>, workload: &Workload) -> Option<Obstacle<'s>> {
    let mut flavors: Vec<_> =
        queue.live.spec.flavors().map(|own| own.name.as_str()).filter(|name| queues.is_held(name)).collect();
    if flavors.is_empty() {
        return None;
    }
    let demand = queues.charge_of(workload)?;
    let is_drawn_on = |name: &str| {
        queues.tree.quotas(queue.id).any(|(own, _)| *own.flavor == *name && demand.of(&own.resource) > Quantity::ZERO)
    };
    flavors.retain(|name| queues.allows(queue, &demand, name) && is_drawn_on(name));
    let needs_one = !flavors.is_empty() && queues.fit_now(&Usage::IDLE, queue, &demand).is_err();
    needs_one.then_some(Obstacle::FlavorsHeld(flavors))
}
