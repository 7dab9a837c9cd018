//! Cycles that run through a Cohort outside the spec. Kueue admits nothing in such a tree.

use std::collections::BTreeMap;

use super::planner::Planner;
use super::render::Queues;
use crate::base::text;
use crate::object::{Kind, Ownership};
use crate::settings::{Findings, Reason};

pub fn check(planner: &Planner<'_>, retained: &Queues, findings: &mut Findings) {
    let cohorts = &planner.settings.cohorts;
    let staying = planner
        .facts
        .of_kind(Kind::Cohort)
        .filter(|live| live.stored.ownership != Ownership::Applied || retained.contains(&live.key));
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
