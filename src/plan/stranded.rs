//! Work that waits for its turn now, and that a change would leave with no turn to wait for.

use std::collections::{BTreeMap, BTreeSet};

use super::planner::Planner;
use super::queues::Queues;
use crate::base::text;
use crate::facts::Facts;
use crate::kueue::later::Later;
use crate::kueue::workload::Workload;
use crate::quota::{Tree, Usage};
use crate::settings::{Findings, Reason};

/// `tree` is as planned.
pub fn warn(planner: &Planner<'_>, wanted: &Queues, tree: &Tree, findings: &mut Findings) {
    let facts = planner.facts;
    let mut waiting = facts.workloads.iter().filter(|own| own.reservation.is_none() && !own.has_timed_out()).peekable();
    if !planner.is_change || waiting.peek().is_none() {
        return;
    }
    let now = planner.now.as_second();
    let live = facts.tree([], []);
    let live_later = facts.later(&live, now);
    let later = Later::new(tree, now, |name| wanted.cluster.get(name));
    let mut stranded: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for workload in waiting {
        if could_fit(facts, &live, &live_later, workload) == Some(true)
            && could_fit(facts, tree, &later, workload) == Some(false)
        {
            stranded.entry(facts.queue_of(workload)).or_default().insert(planner.lineage().name(workload));
        }
    }
    for queue in &planner.settings.cluster_queues {
        if let Some(work) = stranded.get(&Some(queue.name.as_str())) {
            let field = queue.field.key("quota");
            let message = format!(
                "{field}, with all that the queue may borrow, is then too little for {}, which would wait for ever; \
                 let that work run first, or have it submitted smaller",
                text::list(work)
            );
            findings.warn(Reason::WorkBecomesStuck, &field, message);
        }
    }
}

/// With the whole cohort idle, now or in a window; `None` if that is not known.
fn could_fit(facts: &Facts, tree: &Tree, later: &Later, workload: &Workload) -> Option<bool> {
    let queue = tree.queue(facts.queue_of(workload)?).filter(|id| tree.is_known(*id))?;
    let demand = &workload.demand;
    let allows = |name: &str| {
        facts.flavor(name).is_none_or(|flavor| demand.pod_sets.iter().any(|pods| flavor.has_labels_for(pods)))
    };
    let fits = |tree: &Tree, queue| tree.fit(&Usage::IDLE, queue, demand, allows).is_ok();
    Some(fits(tree, queue) || later.of(tree, queue).any(|(_, then, queue)| fits(then, queue)))
}
