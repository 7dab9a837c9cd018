//! The one function behind the CLI, the webhook and the reconciler:
//!
//! ```text
//! plan(document, installation + state + facts + now) -> Accepted(what should exist) | Refused
//! ```
//!
//! It has no client, clock or async, so the three cannot disagree. Each stage returns a value, and
//! only adds to the findings.

mod adoption;
mod automatic;
mod borrowing;
mod ceiling;
pub mod changes;
mod claims;
mod closing;
mod cohorts;
mod crds;
mod cut;
mod decision;
mod dependencies;
pub mod difference;
mod drain;
mod existing;
mod exposure;
mod ignored;
mod in_use;
mod limits;
mod outcome;
mod placement;
mod planner;
mod queues;
mod quota;
mod reach;
mod release;
mod reliance;
mod render;
mod rules;
mod setup;
mod stranded;
mod takeover;
#[cfg(test)]
mod tests;
mod unbound;
mod usage;
mod verdict;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

pub use automatic::makes_local_queue;
pub use closing::{Closing, latecomers};
pub use decision::Decision;
pub use outcome::Outcome;
pub use planner::Inputs;
pub use reliance::Reliance;
pub use verdict::{Desired, Plan, Review, Unchecked, Verdict};

use self::ceiling::Ceilings;
use self::planner::{Planner, Specs};
use self::queues::Queues;
use crate::facts::Facts;
use crate::object::Manifest;
use crate::settings::{Document, Field, Finding, Findings, Reason};
use crate::state::{Decisions, Histories, State};

pub fn plan(document: &Value, inputs: Inputs<'_>) -> Verdict {
    Verdict::on(stages(&parsed(document, inputs.state), inputs))
}

/// The accepted document itself if it is the same, which saves parsing and tells the stages that nothing changes.
fn parsed(document: &Value, state: &State) -> Arc<Document> {
    match &state.decisions.accepted {
        Some(accepted) if accepted.value == *document => accepted.clone(),
        _ => Arc::new(Document::new(document.clone())),
    }
}

/// The objects that a spec declares, whatever in the cluster stands in their way. An error has the spec's own faults.
pub fn declared(document: Value, inputs: Inputs<'_>) -> Result<Vec<Arc<Manifest>>, Vec<Finding>> {
    let document = Arc::new(Document::new(document));
    if !document.findings().refusals.is_empty() {
        return Err(document.findings().refusals.clone());
    }
    let specs = Specs::new(&document, inputs);
    let planner = &Planner::new(&specs, inputs);
    let ceilings = Ceilings::find(planner);
    let queues = render::queues(planner, &ceilings);
    let tree =
        cut::to_ceilings(planner, &ceilings, [&queues, &Queues::default()], &BTreeSet::new(), &mut Findings::default());
    Ok(queues.cut_as_in(&tree).manifests())
}

/// The cluster and the state if this spec were in force, whatever the cluster would say against it now.
/// An error has the spec's own faults.
pub fn assume(document: &Value, inputs: Inputs<'_>) -> Result<Outcome, Vec<Finding>> {
    let document = Arc::new(Document::new(document.clone()));
    let state = State {
        decisions: Decisions { accepted: Some(document.clone()), ..Decisions::default() },
        capacity: Histories::new(),
    };
    let plan = maintain(Inputs { state: &state, ..inputs }).ok_or_else(|| document.findings().refusals.clone())?;
    Ok(Outcome::of(plan, inputs.facts))
}

/// The plan for the spec last accepted, which the cluster cannot refuse. `None` if there is no such
/// spec, or if after a rollback it has fields that this release lacks.
fn maintain(inputs: Inputs<'_>) -> Option<Plan> {
    let accepted = inputs.state.decisions.accepted.as_ref()?;
    accepted.findings().refusals.is_empty().then(|| stages(accepted, inputs))
}

fn stages(document: &Arc<Document>, inputs: Inputs<'_>) -> Plan {
    let specs = Specs::new(document, inputs);
    let planner = &Planner::new(&specs, inputs);
    let mut findings = document.findings().clone();

    let ceilings = Ceilings::find(planner);
    let quota = quota::check(planner, &ceilings, &mut findings);
    let declared = render::queues(planner, &ceilings);
    let wanted = automatic::add(planner, placement::place(planner, declared, &mut findings));
    let is_blocked = in_use::check_models(planner, &wanted, &mut findings);
    let drain = drain::find(planner, &wanted);
    // A refusal has named that work already, and nothing will drain.
    if !is_blocked {
        for wait in &drain.waits {
            wait.warn(&mut findings);
        }
    }
    let (wanted, retained) = if quota.is_refused {
        (wanted, drain.retained)
    } else {
        let tree = cut::to_ceilings(planner, &ceilings, [&wanted, &drain.retained], &drain.successors, &mut findings);
        (wanted.cut_as_in(&tree), drain.retained.cut_as_in(&tree))
    };
    let overdrawn = usage::check(planner, &wanted, &retained, &mut findings);
    let kueue = setup::plan(planner, &ceilings, &wanted, &drain.integrations, &drain.namespaces, &mut findings);
    crds::check_fields(planner, kueue.version, &mut findings);
    crds::check_immutables(planner, &wanted, &mut findings);
    rules::check(planner, &wanted, &mut findings);
    limits::warn(planner, document.settings(), &mut findings);
    cohorts::check_cycles(planner, &retained, &mut findings);
    cohorts::warn_of_orphans(planner, &wanted, &mut findings);
    let adopted = adoption::among(planner, kueue.objects.into_iter().chain(wanted.keys()), &mut findings);

    let next = Decisions {
        accepted: Some(document.clone()),
        gpu_resource: ceilings.detected.clone(),
        has_risen_to_high: kueue.has_risen_to_high,
        kueue: kueue.installed,
        draining_queues: drain.queues,
        successors: drain.successors,
        draining_integrations: drain.integrations,
        run_time_since: limits::run_time_since(planner),
        is_uninstalling: false,
    };
    let next_quota_change = planner.settings.cluster_queues.iter().filter_map(|own| own.limits.next_quota_change).min();
    check_size(planner, &next, &mut findings);
    findings.sort();
    let follows_all = drain.follows_all || findings.has(Reason::UnqueuedWorkRunning);
    findings.drop_acknowledged();
    Plan {
        desired: Box::new(Desired {
            kueue: kueue.setup,
            automatic: automatic::keys(planner, &wanted),
            queues: wanted.manifests(),
            draining: retained.manifests(),
            obsolete: drain.obsolete,
            adopted,
            former_extras: match planner.accepted {
                Some(accepted) if planner.is_change => accepted.extras(),
                _ => BTreeMap::new(),
            },
            closings: drain.closings,
            gpu_quota: quota.total,
            next_quota_change,
        }),
        review: Review {
            findings,
            unchecked: unchecked(inputs.facts),
            capacity: ceilings.report(),
            cautions: quota.cautions,
            options: planner.settings.options.clone(),
            history: ceilings.history,
            reliance: Reliance::new(inputs.facts, &next.draining_queues, overdrawn, follows_all),
            valid_until: ceilings.valid_until.into_iter().chain(next_quota_change).min(),
        },
        next: Box::new(next),
    }
}

fn check_size(planner: &Planner<'_>, next: &Decisions, findings: &mut Findings) {
    if planner.is_change && !(State { decisions: next.clone(), capacity: Histories::new() }).fits() {
        let message = "spec, with the queues that would drain, is over the 1 MiB that the operator can store even compressed; \
             shorten it, or remove fewer busy queues at a time";
        findings.refuse(Reason::StateTooLarge, &Field::at("spec"), message.to_owned());
    }
}

fn unchecked(facts: &Facts) -> Vec<Unchecked> {
    let known = [
        (Unchecked::Capacity, facts.fleet.is_some()),
        (Unchecked::Namespaces, facts.namespaces.is_some()),
        (Unchecked::Crds, facts.crds.is_some()),
        (Unchecked::Kueue, facts.knows_kueue),
    ];
    known.into_iter().filter(|(_, is_known)| !is_known).map(|(check, _)| check).collect()
}
