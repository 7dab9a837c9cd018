//! The declared ClusterQueues and LocalQueues.

use std::collections::{BTreeMap, BTreeSet};

use super::values;
use crate::api::Quantity;
use crate::api::spec::{self, Preemption, WorkloadQueueing};
use crate::kueue::DEFAULT_QUEUE;
use crate::object::{Key, Kind};
use crate::plan::finding::{Field, Findings, Reason};
use crate::text;

#[derive(Clone, Debug)]
pub struct ClusterQueue {
    pub field: Field,
    pub name: String,
    pub cohort: Option<String>,
    pub preemption: Preemption,
    pub cpu: Option<Quantity>,
    pub memory: Option<Quantity>,
    pub gpu: GpuQuota,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuQuota {
    /// All that the cluster has, following it as it changes.
    Whole,
    /// None of its own, but it may borrow.
    Borrowed,
    /// Zero rules out borrowing too.
    Exactly(u64),
}

#[derive(Clone, Debug)]
pub struct LocalQueue {
    pub field: Field,
    pub key: Key,
    pub cluster_queue: String,
}

pub fn cluster_queues(queueing: &WorkloadQueueing, findings: &mut Findings) -> Vec<ClusterQueue> {
    let list = Field::queueing("clusterQueues");
    let written = queueing.cluster_queues.as_deref().unwrap_or_default();
    if written.is_empty() {
        let default = cluster_queue(&spec::ClusterQueue::default(), DEFAULT_QUEUE, list, GpuQuota::Whole, findings);
        return vec![default];
    }
    let unset_gpu = if written.len() == 1 { GpuQuota::Whole } else { GpuQuota::Borrowed };
    let mut first_use = BTreeMap::new();
    let mut queues = Vec::new();
    for (index, entry) in written.iter().enumerate() {
        let field = list.entry(index, entry.name.as_deref());
        let name = values::required_label(entry.name.as_deref(), &field.key("name"), findings);
        let queue = cluster_queue(entry, name.unwrap_or_default(), field, unset_gpu, findings);
        let Some(name) = name else { continue };
        let field = queue.field.key("name");
        let first = *first_use.entry(name).or_insert(index);
        if name == DEFAULT_QUEUE {
            let message = format!(
                "{field} is reserved for the queue that the operator makes when none is declared; choose another name"
            );
            findings.refuse(Reason::ReservedQueueName, &field, message);
        } else if first != index {
            findings
                .invalid(&field, format_args!("is used by entries {first} and {index}; give each queue its own name"));
            continue;
        }
        queues.push(queue);
    }
    warn_of_misspelt_cohorts(&queues, findings);
    queues
}

fn cluster_queue(
    entry: &spec::ClusterQueue,
    name: &str,
    field: Field,
    unset_gpu: GpuQuota,
    findings: &mut Findings,
) -> ClusterQueue {
    let quota = entry.quota.clone().unwrap_or_default();
    let quota_field = field.key("quota");
    ClusterQueue {
        name: name.to_owned(),
        cohort: values::label(entry.cohort.as_deref(), &field.key("cohort"), findings).map(str::to_owned),
        preemption: entry.preemption.unwrap_or_default(),
        cpu: values::quantity(quota.cpu.as_ref(), "cpu", &quota_field.key("cpu"), findings),
        memory: values::quantity(quota.memory.as_ref(), "memory", &quota_field.key("memory"), findings),
        gpu: values::count(quota.gpu.as_ref(), &quota_field.key("gpu"), findings).map_or(unset_gpu, GpuQuota::Exactly),
        field,
    }
}

/// A cohort exists by being named, so a typo silently makes a second one.
fn warn_of_misspelt_cohorts(queues: &[ClusterQueue], findings: &mut Findings) {
    const MOST_COMPARED: usize = 50;
    let mut cohorts: BTreeMap<&str, Vec<&ClusterQueue>> = BTreeMap::new();
    for (cohort, queue) in queues.iter().filter_map(|queue| Some((queue.cohort.as_deref()?, queue))) {
        cohorts.entry(cohort).or_default().push(queue);
    }
    if cohorts.len() > MOST_COMPARED {
        return;
    }
    for (cohort, members) in &cohorts {
        let others = cohorts.keys().copied().filter(|other| other != cohort);
        if let ([queue], Some(other)) = (members.as_slice(), text::nearest(cohort, others)) {
            let field = queue.field.key("cohort");
            let message =
                format!("{field} is {cohort}, which no other queue is in, so nothing is shared; did you mean {other}?");
            findings.warn(Reason::SuspiciousCohort, &field, message);
        }
    }
}

pub fn local_queues(
    queueing: &WorkloadQueueing,
    cluster_queues: &[ClusterQueue],
    findings: &mut Findings,
) -> Vec<LocalQueue> {
    let list = Field::queueing("localQueues");
    let known: BTreeSet<&str> = cluster_queues.iter().map(|queue| queue.name.as_str()).collect();
    let mut first_use = BTreeMap::new();
    let mut queues = Vec::new();
    for (index, entry) in queueing.local_queues.iter().flatten().enumerate() {
        let field = list.entry(index, None);
        let faults = findings.refusals.len();
        let namespace = values::required_label(entry.namespace.as_deref(), &field.key("namespace"), findings);
        let stated = values::label(entry.cluster_queue.as_deref(), &field.key("clusterQueue"), findings);
        let name = values::label(entry.name.as_deref(), &field.key("name"), findings);
        let (Some(namespace), true) = (namespace, faults == findings.refusals.len()) else { continue };

        let cluster_queue = stated.unwrap_or(DEFAULT_QUEUE);
        if !known.contains(cluster_queue) {
            refuse_unknown_queue(&field.key("clusterQueue"), stated, &known, findings);
        }
        let key = Key::namespaced(Kind::LocalQueue, namespace, name.unwrap_or(cluster_queue));
        let first = *first_use.entry(key.clone()).or_insert(index);
        if first != index {
            findings.invalid(
                &field,
                format_args!("makes {key} again, after entry {first}; remove one or give it another name"),
            );
            continue;
        }
        if key.name == DEFAULT_QUEUE {
            let message = format!(
                "{field} makes a LocalQueue named default, so Kueue also queues work in {namespace} that names no queue; \
                 give it another name to queue only labelled work"
            );
            findings.warn(Reason::DefaultQueueCapturesNamespace, &field, message);
        }
        queues.push(LocalQueue { field, key, cluster_queue: cluster_queue.to_owned() });
    }
    queues
}

fn refuse_unknown_queue(field: &Field, stated: Option<&str>, known: &BTreeSet<&str>, findings: &mut Findings) {
    // Each suggestion compares every name, so only the first few findings get one.
    let nearest =
        stated.filter(|_| findings.refusals.len() < 20).and_then(|name| text::nearest(name, known.iter().copied()));
    let problem = match stated {
        None => "is not set, and the default queue goes once queues are declared".to_owned(),
        Some(name) => format!("is {name}, which this spec does not make"),
    };
    let fix =
        nearest.map_or_else(|| format!("the queues are {}", text::list(known)), |name| format!("did you mean {name}?"));
    findings.refuse(Reason::UnknownQueue, field, format!("{field} {problem}; {fix}"));
}
