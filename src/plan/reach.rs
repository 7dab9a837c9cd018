//! Changes to which work Kueue looks at. It stops what it takes up, and never lets go of what it no longer sees.

use std::collections::BTreeMap;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::planner::Planner;
use crate::api;
use crate::base::text;
use crate::kueue::QUEUE_LABEL;
use crate::kueue::submission::Submission;
use crate::settings::{Field, Findings, Reason};

pub fn check(planner: &Planner<'_>, findings: &mut Findings) {
    if planner.is_change {
        check_taken_up(planner, findings);
        check_left_out(planner, findings);
        warn_of_unlabelled_work(planner, findings);
    }
}

fn is_selected(planner: &Planner<'_>, selector: Option<&LabelSelector>, namespace: &str) -> bool {
    selector.is_none_or(|selector| planner.facts.namespace_matches(namespace, selector) != Some(false))
}

fn force_hint(planner: &Planner<'_>) -> String {
    if planner.is_forced { String::new() } else { format!(", or annotate the add-on with {}=true", api::FORCE_CHANGE) }
}

/// Kueue suspends whatever names a queue and runs without a Workload.
fn check_taken_up(planner: &Planner<'_>, findings: &mut Findings) {
    let (integrations, unqueued) = (planner.integrations(), planner.installation.unqueued_namespaces());
    let (old, new) = (planner.running_namespaces(), planner.settings.namespace_selector.as_ref());
    let added = &integrations - &planner.running_integrations();
    let would_stop = |work: &&Submission| {
        integrations.contains(&work.integration)
            && (added.contains(&work.integration) || !is_selected(planner, old, &work.namespace))
            && is_selected(planner, new, &work.namespace)
            && !work.integration.queues_pods()
            && !work.is_suspended
            && !unqueued.contains(&work.namespace)
    };
    // Most changes take nothing up, and need not pay for the lineage.
    if !planner.facts.submissions.iter().map(Arc::as_ref).any(|work| would_stop(&work)) {
        return;
    }
    let running =
        text::list(planner.lineage().without_workload(planner.facts).filter(would_stop).map(Submission::subject));
    if !running.is_empty() {
        let field = Field::queueing(if added.is_empty() { "queuedNamespaces.selector" } else { "integrations" });
        let message = format!(
            "{field} has Kueue take up work that names a queue and already runs, and Kueue would stop it: {running}; \
             let it finish, or take the label {QUEUE_LABEL} off it{}",
            force_hint(planner)
        );
        findings.refuse_if_new(!planner.is_forced, Reason::UnqueuedWorkRunning, &field, message);
    }
}

fn check_left_out(planner: &Planner<'_>, findings: &mut Findings) {
    let (old, new) = (planner.running_namespaces(), planner.settings.namespace_selector.as_ref());
    let is_left_out = |namespace: &str| is_selected(planner, old, namespace) && !is_selected(planner, new, namespace);
    let left_out = planner.facts.workloads.iter().filter(|workload| is_left_out(&workload.namespace));
    let users = text::list(left_out.map(|workload| planner.lineage().name(workload)));
    if !users.is_empty() {
        let field = Field::queueing("queuedNamespaces.selector");
        let message = format!(
            "{field} leaves out the namespace of {users}, so Kueue would neither start that work nor free its quota; \
             let it finish, or label its namespace to match{}",
            force_hint(planner)
        );
        findings.refuse_if_new(!planner.is_forced, Reason::QueueInUse, &field, message);
    }
}

/// The operator reads only work that names a queue, so it cannot name what would be stopped.
fn warn_of_unlabelled_work(planner: &Planner<'_>, findings: &mut Findings) {
    let (facts, settings) = (planner.facts, planner.settings);
    let reaches_further = || {
        let unqueued = planner.installation.unqueued_namespaces();
        let is_added = |name: &String| {
            !is_selected(planner, planner.running_namespaces(), name)
                && is_selected(planner, settings.namespace_selector.as_ref(), name)
                && !unqueued.contains(name)
        };
        !planner.integrations().is_subset(&planner.running_integrations())
            || facts.namespaces.iter().flat_map(BTreeMap::keys).any(is_added)
    };
    let takes_up_more = match facts.configuration() {
        Some((_, running)) => !running.holds_unlabelled_work() || reaches_further(),
        // Files need not hold the Deployment.
        None => !facts.configurations().any(|(_, found)| found.holds_unlabelled_work()),
    };
    if settings.holds_unlabelled_work == Some(true) && takes_up_more {
        let field = Field::queueing("queuedNamespaces.unlabelledWork");
        let message = format!(
            "{field} has Kueue stop any work that already runs and names no queue, in each namespace and of each kind that it takes up now; let such work finish first"
        );
        findings.warn(Reason::UnqueuedWorkRunning, &field, message);
    }
}
