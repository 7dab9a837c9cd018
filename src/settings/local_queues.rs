//! The declared LocalQueues.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::cluster_queues::ClusterQueue;
use super::extras::{self, Claim};
use super::field::Field;
use super::finding::{Findings, Reason};
use super::selectors;
use crate::api::spec::{self, NameOrEmpty, NamespaceName};
use crate::base::text;
use crate::kueue::DEFAULT_QUEUE;
use crate::object::{Extras, Key, Kind};

#[derive(Clone, Debug)]
pub struct LocalQueue {
    pub field: Field,
    pub key: Key,
    pub cluster_queue: String,
    pub extras: Option<Extras>,
}

/// The entries that name a namespace, and those that select some, whose keys have none.
pub fn read(
    written: &[spec::LocalQueue],
    cluster_queues: &[ClusterQueue],
    findings: &mut Findings,
) -> (Vec<LocalQueue>, Vec<(LocalQueue, LabelSelector)>) {
    let list = Field::queueing("localQueues");
    let known: BTreeSet<&str> = cluster_queues.iter().map(|queue| queue.name.as_str()).collect();
    let mut first_use = BTreeMap::new();
    let (mut named, mut selecting) = (Vec::new(), Vec::new());
    for (index, entry) in written.iter().enumerate() {
        let Some((queue, selector)) = local_queue(entry, list.entry(index, None), &known, findings) else { continue };
        let LocalQueue { field, key, .. } = &queue;
        let first = if selector.is_some() { index } else { *first_use.entry(key.clone()).or_insert(index) };
        if first != index {
            findings.invalid(
                field,
                format_args!("makes {key} again, after entry {first}; remove one or give it another name"),
            );
            continue;
        }
        if key.name == DEFAULT_QUEUE {
            let message = format!(
                "{field} makes a LocalQueue named default, so Kueue also queues work in {} that names no queue; \
                 give it another name to queue only labelled work",
                if selector.is_some() { "those namespaces" } else { &key.namespace }
            );
            findings.warn(Reason::DefaultQueueCapturesNamespace, field, message);
        }
        match selector {
            Some(selector) => selecting.push((queue, selector)),
            None => named.push(queue),
        }
    }
    (named, selecting)
}

fn local_queue(
    entry: &spec::LocalQueue,
    field: Field,
    known: &BTreeSet<&str>,
    findings: &mut Findings,
) -> Option<(LocalQueue, Option<LabelSelector>)> {
    let faults = findings.refusals.len();
    let namespace = match (&entry.namespace, &entry.namespace_selector) {
        (Some(_), Some(_)) => {
            findings.invalid(
                &field.key("namespaceSelector"),
                "is set beside namespace, whose place it takes; remove one of the two",
            );
            None
        }
        (None, Some(_)) => Some(""),
        (namespace, None) => findings.check(&field.key("namespace"), NamespaceName::parse(namespace.as_ref())),
    };
    let selector = entry
        .namespace_selector
        .as_ref()
        .map(|selector| selectors::read(selector, &field.key("namespaceSelector"), findings));
    let stated = findings.check(&field.key("clusterQueue"), NameOrEmpty::parse(entry.cluster_queue.as_ref()));
    let name = findings.check(&field.key("name"), NameOrEmpty::parse(entry.name.as_ref()));
    if findings.refusals.len() > faults {
        return None;
    }

    let cluster_queue = stated.unwrap_or(DEFAULT_QUEUE);
    if !known.contains(cluster_queue) {
        refuse_unknown_queue(&field.key("clusterQueue"), stated, known, findings);
    }
    let key = Key::namespaced(Kind::LocalQueue, namespace?, name.unwrap_or(cluster_queue));
    let claims = [Claim::always("clusterQueue", "clusterQueue")];
    let extras = extras::read(&entry.marks, entry.kueue_spec.as_ref(), claims, &field, findings);
    Some((LocalQueue { field, key, cluster_queue: cluster_queue.to_owned(), extras }, selector))
}

fn refuse_unknown_queue(field: &Field, stated: Option<&str>, known: &BTreeSet<&str>, findings: &mut Findings) {
    let nearest =
        if findings.may_suggest() { stated.and_then(|name| text::nearest(name, known.iter().copied())) } else { None };
    let problem = match stated {
        None => "is not set, and the default queue goes once queues are declared".to_owned(),
        Some(name) => format!("is {name}, which this spec does not make"),
    };
    let fix =
        nearest.map_or_else(|| format!("the queues are {}", text::list(known)), |name| format!("did you mean {name}?"));
    findings.refuse(Reason::UnknownQueue, field, format!("{field} {problem}; {fix}"));
}
