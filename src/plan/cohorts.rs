//! What the Cohorts in the cluster make of the trees in a spec.

use std::collections::BTreeMap;

use super::planner::Planner;
use super::queues::Queues;
use crate::base::text;
use crate::kueue::live::Live;
use crate::object::Kind;
use crate::settings::{Field, Findings, Reason};

/// Finds the cycles that run through a Cohort outside the spec. Kueue admits nothing in such a tree.
pub fn check_cycles(planner: &Planner<'_>, retained: &Queues, findings: &mut Findings) {
    let cohorts = &planner.settings.cohorts;
    let staying =
        planner.facts.of_kind(Kind::Cohort).filter(|live| !live.stored.is_applied() || retained.contains(&live.key));
    let mut outside: BTreeMap<_, _> =
        staying.filter_map(|live| Some((&live.key.name, live.as_cohort()?.parent_name.as_ref()?))).collect();
    for cohort in cohorts {
        outside.remove(&cohort.name);
    }
    let declared: BTreeMap<_, _> = cohorts.iter().filter_map(|own| Some((&own.name, own.parent.as_ref()?))).collect();
    for cohort in cohorts.iter().filter(|own| own.parent.as_ref().is_some_and(|parent| outside.contains_key(parent))) {
        let parent_of = |name: &&String| declared.get(name).or(outside.get(name)).copied();
        let above = || std::iter::successors(cohort.parent.as_ref(), parent_of).take(declared.len() + outside.len());
        if let Some(length) = above().position(|name| *name == cohort.name) {
            let field = cohort.field.key("parent");
            let message = format!(
                "{field} closes a cycle of {}, through a Cohort that is in the cluster and not in the spec; give one of them no parent",
                text::list(above().take(length + 1).map(|name| text::name(name)))
            );
            findings.refuse_if_new(planner.is_change, Reason::CohortCycle, &field, message);
        }
    }
}

/// A cohort exists by being named, so its members are cut off in silence when its entry is removed or renamed.
pub fn warn_of_orphans(planner: &Planner<'_>, wanted: &Queues, findings: &mut Findings) {
    let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let of_queues = wanted.cluster.iter().map(|(name, queue)| (name, &queue.spec.cohort_name));
    for (name, above) in of_queues.chain(wanted.cohorts.iter().map(|(name, cohort)| (name, &cohort.parent_name))) {
        members.entry(above.as_ref()).or_default().push(name);
    }
    let is_removed = |live: &&Live| live.stored.is_applied() && !wanted.contains(&live.key);
    for live in planner.facts.of_kind(Kind::Cohort).filter(is_removed) {
        let says_more =
            live.as_cohort().is_some_and(|own| own.parent_name.is_some() || !own.resource_groups.is_empty());
        if says_more && let Some(members) = members.get(&Some(&live.key.name)) {
            let field = Field::queueing("cohorts");
            let message = format!(
                "{field} no longer has {}, which is still named by {}. Those lose its parent, its quota and its limits, and share only with each other; \
                 keep the entry, or move them too",
                text::name(&live.key.name),
                text::list(members)
            );
            findings.warn(Reason::SuspiciousCohort, &field, message);
        }
    }
}
