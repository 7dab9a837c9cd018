//! Confirms with the API server that what a plan would delete is idle. Each watch lags by itself, so
//! a queue can look empty while a Job that names it is on its way.

use std::collections::{BTreeMap, BTreeSet};

use kube::Client;

use crate::base::names;
use crate::cluster::{self, CallError, Source};
use crate::facts::Facts;
use crate::kueue::live::Live;
use crate::kueue::{PRIORITY_LABEL, QUEUE_LABEL};
use crate::object::{Key, Kind};
use crate::plan::Plan;

/// More than these would make a selector too long for a URL.
const MOST_NAMES_IN_SELECTOR: usize = 100;

/// Those of `keys` that no work uses which the plan did not know of.
pub async fn confirm<'a>(
    client: &Client,
    mut keys: Vec<&'a Key>,
    plan: &Plan,
    facts: &Facts,
) -> Result<Vec<&'a Key>, CallError> {
    let live = cluster::list_strictly(client, &sources(&keys, plan, facts)).await?;
    let unseen = unseen_use(&live.facts, facts);
    let cutoffs: BTreeMap<_, _> = plan.next.draining_queues.iter().map(|entry| (&entry.key, entry.cutoff)).collect();
    keys.retain(|key| unseen.get(key).is_none_or(|since| cutoffs.get(key).is_some_and(|cutoff| since > cutoff)));
    Ok(keys)
}

/// The narrowest lists that show all work which may use one of them.
fn sources(keys: &[&Key], plan: &Plan, facts: &Facts) -> Vec<Source> {
    let of_kind = |kind| keys.iter().filter(move |key| key.kind == kind).map(|key| key.name.as_str());
    let all: BTreeSet<_> = keys.iter().copied().collect();
    let cluster_queues: BTreeSet<_> = of_kind(Kind::ClusterQueue).collect();
    let is_affected =
        |live: &&Live| all.contains(&live.key) || live.bound_queue().is_some_and(|name| cluster_queues.contains(name));
    let local: Vec<_> = facts.of_kind(Kind::LocalQueue).filter(is_affected).map(|live| &live.key).collect();
    let integrations = facts.running_integrations().unwrap_or_default();
    let naming = |label: &str, names: BTreeSet<&str>| {
        // A name that is no label value would make the selector invalid, and no work can name it.
        let names: Vec<_> = names.into_iter().filter(|name| names::is_label_value(name)).collect();
        let selector = match names.len() {
            0 => return Vec::new(),
            1..=MOST_NAMES_IN_SELECTOR => format!("{label} in ({})", names.join(",")),
            _ => label.to_owned(),
        };
        integrations.iter().map(|integration| Source::submissions(*integration, Some(&selector))).collect()
    };

    let mut sources = naming(QUEUE_LABEL, local.iter().map(|key| key.name.as_str()).collect());
    let has_flavor = of_kind(Kind::ResourceFlavor).next().is_some();
    // Workloads cannot be listed by queue. Anyone can have an automatic queue removed, so for those it is not done.
    if !has_flavor && local.iter().any(|key| !plan.desired.automatic.contains(key)) {
        sources.push(Source::workloads());
    }
    if let Some(first) = local.first()
        && local.iter().all(|key| key.namespace == first.namespace)
    {
        sources = sources.into_iter().map(|source| source.within(&first.namespace)).collect();
    }
    sources.extend(naming(PRIORITY_LABEL, of_kind(Kind::WorkloadPriorityClass).collect()));
    sources.extend(has_flavor.then(Source::workloads));
    sources
}

/// For each object that is used in a way that `cached` does not show, the first second of such work.
fn unseen_use(live: &Facts, cached: &Facts) -> BTreeMap<Key, i64> {
    let known: BTreeSet<_> = uses(cached, cached).map(|(uid, key, _)| (uid, key)).collect();
    let mut unseen = BTreeMap::new();
    for (_, key, created) in uses(live, cached).filter(|(uid, key, _)| !known.contains(&(*uid, key.clone()))) {
        unseen.entry(key).and_modify(|first| *first = created.min(*first)).or_insert(created);
    }
    unseen
}

/// Each piece of work's uid and second of creation, with each object that it uses.
fn uses<'a>(work: &'a Facts, queues: &'a Facts) -> impl Iterator<Item = (&'a str, Key, i64)> {
    let route = |namespace: &str, name: &str| {
        let cluster = queues.bound_queue(namespace, name).map(|name| Key::cluster(Kind::ClusterQueue, name));
        cluster.into_iter().chain([Key::namespaced(Kind::LocalQueue, namespace, name)])
    };
    let submitted = work.submissions.iter().filter(|submission| !submission.is_over).flat_map(move |submission| {
        let class = submission.priority_class.as_ref().map(|name| Key::cluster(Kind::WorkloadPriorityClass, name));
        let keys =
            submission.queue.iter().flat_map(move |queue| route(&submission.namespace, queue).chain(class.clone()));
        keys.map(|key| (submission.uid.as_str(), key, submission.created))
    });
    let made = work.workloads.iter().flat_map(move |workload| {
        let held = workload
            .reservation
            .iter()
            .flat_map(|held| &held.usage)
            .map(|(account, _)| Key::cluster(Kind::ResourceFlavor, &account.flavor));
        route(&workload.namespace, &workload.local_queue)
            .chain(held)
            .map(|key| (workload.uid.as_str(), key, workload.created))
    });
    submitted.chain(made)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{admitted, facts, job, local_queue};

    #[test]
    fn only_work_that_the_cache_lacks_is_news() {
        let cached = [vec![local_queue("ml/a", "cq")], job("ml/known", "a", 1, 5)].concat();
        let unseen = |live: &[serde_json::Value]| {
            let unseen = unseen_use(&facts(live), &facts(&cached));
            unseen.iter().map(|(key, since)| format!("{key} {since}")).collect::<Vec<_>>()
        };
        assert_eq!(unseen(&cached), [""; 0]);
        assert_eq!(
            unseen(&[&cached, &job("ml/new", "a", 1, 9)[..1]].concat()),
            ["ClusterQueue cq 9", "LocalQueue ml/a 9"]
        );
        assert_eq!(unseen(&job("ml/known", "moved", 1, 5)), ["LocalQueue ml/moved 5"]);
        assert_eq!(unseen(&admitted(job("ml/known", "a", 1, 5), "cq")), ["ResourceFlavor wq-gpu 5"]);
    }
}
