//! Cohorts and their queues, from the top down.

use std::collections::{BTreeMap, BTreeSet};

use super::cohorts::CohortUse;
use super::overview::QueueUse;

pub enum TreeLine<'a> {
    Cohort(&'a CohortUse),
    /// The heading of the queues that are in none, if others are in one.
    NoCohort,
    Queue(&'a QueueUse),
}

impl<'a> TreeLine<'a> {
    /// Each with its depth. A cohort whose parent is not among them is at the top.
    pub fn all(queues: &'a [QueueUse], cohorts: &'a [CohortUse]) -> Vec<(usize, Self)> {
        let drawn: BTreeSet<_> = cohorts.iter().map(|cohort| &cohort.name).collect();
        let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for queue in queues {
            members.entry(queue.cohort.as_ref().filter(|name| drawn.contains(name))).or_default().push(queue);
        }
        let mut below: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for cohort in cohorts.iter().rev() {
            below.entry(cohort.parent.as_ref().filter(|name| drawn.contains(name))).or_default().push(cohort);
        }
        let mut lines = Vec::new();
        let mut pending: Vec<_> = below.remove(&None).into_iter().flatten().map(|root| (root, 0)).collect();
        while let Some((cohort, depth)) = pending.pop() {
            let name = Some(&cohort.name);
            lines.push((depth, Self::Cohort(cohort)));
            lines.extend(members.remove(&name).into_iter().flatten().map(|queue| (depth + 1, Self::Queue(queue))));
            pending.extend(below.remove(&name).into_iter().flatten().map(|child| (child, depth + 1)));
        }
        if let Some(alone) = members.remove(&None) {
            let has_heading = !cohorts.is_empty();
            if has_heading {
                lines.push((0, Self::NoCohort));
            }
            lines.extend(alone.into_iter().map(|queue| (usize::from(has_heading), Self::Queue(queue))));
        }
        lines
    }
}
