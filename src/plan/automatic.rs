//! The LocalQueues that exist because work names them.

use std::collections::{BTreeMap, BTreeSet};

use super::placement::Namespaces;
use super::planner::Planner;
use super::queues::Queues;
use crate::kueue::{DEFAULT_QUEUE, MOST_CAPTURING_NAMESPACES, Mode};
use crate::object::{Key, Kind};
use crate::settings::Settings;
use crate::state::{Decisions, Installation};

/// Whether, with the spec in force, a model that names this ClusterQueue gets a LocalQueue for it.
pub fn makes_local_queue(decisions: &Decisions, installation: &Installation, queue: &str) -> bool {
    decisions.accepted.as_ref().map(|accepted| accepted.settings()).is_some_and(|settings| {
        settings.cluster_queues.iter().any(|declared| declared.name == queue)
            && gets_local_queue(settings, installation.kueue.mode, queue)
    })
}

/// Whether work that names one of our ClusterQueues may get a LocalQueue of that name.
fn gets_local_queue(settings: &Settings, mode: Mode, queue: &str) -> bool {
    // Someone else's Kueue would send a namespace's unlabelled work to a LocalQueue named default.
    settings.has_automatic_local_queues && (queue != DEFAULT_QUEUE || mode == Mode::Install)
}

pub fn add(planner: &Planner<'_>, mut queues: Queues) -> Queues {
    let Planner { facts, settings, installation, .. } = planner;
    let namespaces = Namespaces::new(planner);
    let integrations = planner.integrations();
    let may_add_default = queues.capturing_namespaces(facts).len() <= MOST_CAPTURING_NAMESPACES;

    // For each queue that is named, whether that is enough to make it.
    let mut named: BTreeMap<(&str, &str), bool> = BTreeMap::new();
    for submission in facts.submissions.iter().filter(|submission| integrations.contains(&submission.integration)) {
        let Some(queue) = submission.queue.as_deref() else { continue };
        *named.entry((&submission.namespace, queue)).or_default() |=
            submission.model().is_some() || queue == DEFAULT_QUEUE;
    }
    for workload in &facts.workloads {
        *named.entry((&workload.namespace, &workload.local_queue)).or_default() |=
            workload.local_queue == DEFAULT_QUEUE;
    }

    for ((namespace, name), is_enough) in named {
        let Some(queue) = queues.cluster.get(name) else { continue };
        let key = Key::namespaced(Kind::LocalQueue, namespace, name);
        let is_wanted = gets_local_queue(settings, installation.kueue.mode, name)
            && match facts.objects.get(&key) {
                None => is_enough,
                // One that has left the spec becomes automatic, if it leads to the same place.
                Some(live) => {
                    live.stored.is_applied() && live.bound_queue() == Some(name) && (is_enough || live.is_automatic())
                }
            };
        let may_exist = namespaces.problem(namespace, false).is_none() && facts.is_open(&queue.spec, namespace);
        if is_wanted && may_exist && !queues.local.contains_key(&key) && (name != DEFAULT_QUEUE || may_add_default) {
            queues.local.insert(key.clone(), name.to_owned());
            queues.automatic.insert(key);
        }
    }
    queues
}

/// The automatic LocalQueues that are wanted, and those that are on their way out.
pub fn keys(planner: &Planner<'_>, queues: &Queues) -> BTreeSet<Key> {
    let leaving =
        planner.facts.of_kind(Kind::LocalQueue).filter(|live| live.is_automatic() && !queues.contains(&live.key));
    leaving.map(|live| &live.key).chain(&queues.automatic).cloned().collect()
}
