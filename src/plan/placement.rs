//! Checks that each queue has somewhere to go: a namespace that is queued, and a name that is free.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::adoption;
use super::planner::Planner;
use super::queues::Queues;
use crate::base::{labels, text};
use crate::kueue::{Mode, queue};
use crate::object::{Key, Kind, Ownership};
use crate::quota::Account;
use crate::settings::{Field, Findings, Reason};

/// Without the queues that do not fit, so that the rest can still be kept, and with those that selectors make.
pub fn place(planner: &Planner<'_>, mut queues: Queues, findings: &mut Findings) -> Queues {
    drop_unplaceable(planner, &mut queues, findings);
    add_selected(planner, &mut queues, findings);
    warn_of_dead_ends(planner, &queues, findings);
    queues
}

fn drop_unplaceable(planner: &Planner<'_>, queues: &mut Queues, findings: &mut Findings) {
    let fields: BTreeMap<_, _> = planner.settings.entries().map(|entry| (entry.key, entry.field)).collect();
    let namespaces = Namespaces::new(planner);
    let list = Field::queueing("clusterQueues");
    let built_in = queues.dependencies.keys().filter(|key| !fields.contains_key(key)).map(|key| (key.clone(), &list));
    let mut seen = BTreeSet::new();
    let entries: Vec<_> = built_in.chain(planner.settings.entries().map(|entry| (entry.key, entry.field))).collect();
    for (key, field) in entries {
        if !queues.contains(&key) || !seen.insert(key.clone()) {
            continue;
        }
        let is_new = if fields.contains_key(&key) { !planner.was_declared(&key) } else { planner.accepted.is_none() };
        let fits = (key.kind != Kind::LocalQueue || namespaces.check(&key, is_new, field, findings))
            && adoption::is_free(planner, &key, || queues.manifest(&key), is_new, field, findings)
            && (key.kind != Kind::ClusterQueue
                || is_safe_handover(planner, queues, &key.name, is_new, field, findings));
        if !fits {
            queues.remove(&key);
        }
    }
}

/// Adds a LocalQueue for each namespace that an entry selects. One that is already taken stays as it is.
fn add_selected(planner: &Planner<'_>, queues: &mut Queues, findings: &mut Findings) {
    let namespaces = Namespaces::new(planner);
    let named: BTreeSet<_> = planner.settings.local_queues.iter().map(|queue| &queue.key).collect();
    for (entry, selector) in &planner.settings.selecting_local_queues {
        let matching = planner
            .facts
            .namespaces
            .iter()
            .flatten()
            .filter(|(_, namespace)| labels::selects(selector, &namespace.labels));
        for (name, _) in matching.filter(|(name, _)| namespaces.problem(name, false).is_none()) {
            let key = Key { namespace: name.clone(), ..entry.key.clone() };
            let wanted =
                || Some(queue::local_queue(key.clone(), &entry.cluster_queue, false).with(entry.extras.as_ref()));
            match queues.local.get(&key) {
                Some(other) if *other != entry.cluster_queue && !named.contains(&key) => {
                    let message = format!(
                        "{} also selects {name}, where an earlier entry makes {key} lead to {other}; give one of them another name",
                        entry.field
                    );
                    findings.warn(Reason::SettingIgnored, &entry.field, message);
                }
                None if adoption::is_free(planner, &key, wanted, false, &entry.field, findings) => {
                    match &entry.extras {
                        Some(extras) => queues.extras.insert(key.clone(), extras.clone()),
                        None => queues.extras.remove(&key),
                    };
                    queues.local.insert(key, entry.cluster_queue.clone());
                }
                _ => {}
            }
        }
    }
}

/// Warns of queues that are made as declared, and through which no work could get.
fn warn_of_dead_ends(planner: &Planner<'_>, queues: &Queues, findings: &mut Findings) {
    let facts = planner.facts;
    let is_missing =
        |check: &&String| facts.knows_kueue && !facts.objects.contains_key(&Key::cluster(Kind::AdmissionCheck, check));
    for queue in &planner.settings.cluster_queues {
        let field = queue.field.key("admissionChecks");
        for check in queue.admission_checks.iter().filter(is_missing) {
            let message = format!(
                "{field} has {check}, but there is no such AdmissionCheck, so the queue admits nothing; create it, or remove the entry"
            );
            findings.warn(Reason::AdmissionCheckNotFound, &field, message);
        }
    }
    for (key, name) in &queues.local {
        if let Some(queue) = queues.cluster.get(name).filter(|queue| !facts.is_open(&queue.spec, &key.namespace)) {
            let field = Field::queueing("localQueues");
            let problem = match queue.spec.namespace_selector {
                Some(_) => {
                    format!("the namespaceSelector of ClusterQueue {name} leaves that namespace out; label it to match")
                }
                None => format!("ClusterQueue {name} is closed; open it"),
            };
            let message = format!("{field} makes {key}, but {problem}, or remove the entry");
            findings.warn(Reason::QueueClosed, &field, message);
        }
    }
}

/// Kueue forgets what work holds in a flavor that its queue no longer lists, and admits that quota again.
fn is_safe_handover(
    planner: &Planner<'_>,
    queues: &Queues,
    name: &str,
    is_new: bool,
    field: &Field,
    findings: &mut Findings,
) -> bool {
    let is_handed_over =
        planner.facts.cluster_queue(name).is_some_and(|live| live.stored.ownership == Ownership::Labelled);
    if !is_handed_over {
        return true;
    }
    let Some(wanted) = queues.cluster.get(name) else { return true };
    let is_listed = |account: &Account| {
        wanted.spec.flavors().any(|flavor| {
            *flavor.name == *account.flavor && flavor.resources.iter().any(|quota| *quota.name == *account.resource)
        })
    };
    let (mut flavors, mut holders) = (BTreeSet::new(), BTreeSet::new());
    for piece in planner.work().iter().filter(|piece| piece.cluster_queue == Some(name)) {
        for (account, _) in
            piece.reservation.iter().flat_map(|held| &held.usage).filter(|(account, _)| !is_listed(account))
        {
            flavors.insert(text::name(&account.flavor));
            holders.insert(piece.name);
        }
    }
    if !holders.is_empty() {
        let message = format!(
            "{field} takes over ClusterQueue {name}, but {} would then hold quota in a flavor that it no longer lists ({}), and Kueue would admit that quota again; \
             set stopPolicy: Hold on the queue until that work has ended, or give the new queue another name",
            text::list(&holders),
            text::list(flavors)
        );
        findings.refuse_if_new(is_new, Reason::QueueInUse, field, message);
    }
    holders.is_empty()
}

pub struct Namespaces<'a, 'p> {
    planner: &'a Planner<'p>,
    unqueued: BTreeSet<String>,
    /// Kueue may manage only some namespaces. With what says so.
    managed: Option<(&'a LabelSelector, &'static str)>,
}

impl<'a, 'p> Namespaces<'a, 'p> {
    pub fn new(planner: &'a Planner<'p>) -> Self {
        let managed = match planner.installation.kueue.mode {
            Mode::Install => planner.settings.namespace_selector.as_ref().zip(Some("queuedNamespaces.selector")),
            Mode::Existing => planner.running_namespaces().zip(Some("Kueue's managedJobsNamespaceSelector")),
        };
        Self { planner, unqueued: planner.installation.unqueued_namespaces(), managed }
    }

    /// Whether the LocalQueue of this entry may be in its namespace.
    fn check(&self, key: &Key, is_new: bool, entry: &Field, findings: &mut Findings) -> bool {
        // Files that hold a LocalQueue need not hold its namespace.
        let exists = self.planner.is_adopting && self.planner.facts.is_foreign(key);
        let Some((reason, problem)) = self.problem(&key.namespace, !exists && findings.may_suggest()) else {
            return true;
        };
        if exists && reason == Reason::NamespaceNotFound {
            return true;
        }
        let field = entry.key("namespace");
        findings.refuse_if_new(is_new, reason, &field, format!("{field} is {}, {problem}", key.namespace));
        false
    }

    /// Why the namespace can hold no queue.
    pub fn problem(&self, name: &str, may_suggest: bool) -> Option<(Reason, String)> {
        if self.unqueued.contains(name) {
            let problem =
                format!("which is never queued (those are {}); use another namespace", text::list(&self.unqueued));
            return Some((Reason::NamespaceNotQueued, problem));
        }
        let known = self.planner.facts.namespaces.as_ref()?;
        let Some(namespace) = known.get(name) else {
            let nearest = if may_suggest { text::nearest(name, known.keys().map(String::as_str)) } else { None };
            let guess = nearest.map(|nearest| format!(" (did you mean {}?)", text::name(nearest))).unwrap_or_default();
            let problem =
                format!("which does not exist in {}{guess}; create it, or remove the entry", self.planner.cluster());
            return Some((Reason::NamespaceNotFound, problem));
        };
        let (_, source) = self.managed.filter(|(selector, _)| !labels::selects(selector, &namespace.labels))?;
        Some((Reason::NamespaceNotQueued, format!("which {source} leaves out; label the namespace to match it")))
    }
}
