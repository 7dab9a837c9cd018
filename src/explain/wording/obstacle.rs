use super::limits;
use super::reader::Reader;
use super::turn::{charged_as, in_flavor, need};
use crate::base::text::{self, name};
use crate::capacity::accelerator;
use crate::explain::why::{Asker, Mismatch, Obstacle, Stop};
use crate::facts::Facts;
use crate::kueue::claims::Fault;
use crate::kueue::eviction::Deactivation;
use crate::kueue::{QUEUE_LABEL, TIME_LIMIT_LABEL};
use crate::object::Key;
use crate::quota::Tree;

pub fn words(obstacle: &Obstacle<'_>, reader: Reader<'_>) -> String {
    let facts = reader.queues.facts;
    match obstacle {
        Obstacle::Held { work } => format!(
            "It is on hold, so it has no quota and keeps its age. To queue it again: wq release {}/{} -n {}",
            work.kind.to_lowercase(),
            name(work.name),
            name(work.namespace)
        ),
        Obstacle::Barred { queue, bar } => limits::barred(queue, bar, reader),
        Obstacle::AtGate(gate) => limits::at_gate(*gate),
        Obstacle::FlavorsHeld(flavors) => limits::flavors_held(flavors, facts),
        Obstacle::AwaitingWindow { queue, from, behind: Some(first) } => format!(
            "ClusterQueue {} admits strictly in order, and ahead of it is {}, which waits for a window at {}. \
             Wait for that, have that work held, or use another queue.",
            name(queue),
            reader.name(*first),
            reader.time(*from)
        ),
        Obstacle::AwaitingWindow { queue, from, behind: None } => format!(
            "ClusterQueue {} has too little quota for it until {}, when a window changes that. \
             Wait for that, ask for less, or use another queue.",
            name(queue),
            reader.time(*from)
        ),
        Obstacle::AdmissionGated(by) => format!(
            "Its annotation kueue.x-k8s.io/admission-gated-by keeps it out of the line for {by}. It is queued once that annotation is removed."
        ),
        Obstacle::Deactivated { workload, cause } => deactivated(workload, cause),
        Obstacle::QueueNotFound { namespace, queue } => queue_not_found(facts, namespace, queue),
        Obstacle::QueueClosed { namespace, queue } => format!(
            "The namespaceSelector of ClusterQueue {} leaves out namespace {}. \
             Use another queue, or have the namespace labelled to match.",
            name(queue),
            name(namespace)
        ),
        Obstacle::QueueInactive { queue, stop } => inactive(queue, *stop),
        Obstacle::RequestsRejected(words) => format!(
            "Kueue turns its pods' requests down. Submit it again with requests that are within its limits and the namespace's LimitRange. \
             Kueue says: {}.",
            words.trim_end_matches('.')
        ),
        Obstacle::ClaimRejected { fault, pending_message } => claim_rejected(*fault, pending_message),
        Obstacle::ResourceNotCovered { asker, queue, resource } => format!(
            "{} asks for {}{}, which ClusterQueue {} has no quota for. {}",
            subject(*asker),
            name(resource),
            charged_as(facts, resource),
            name(queue),
            in_place_of(resource, queue, &reader.queues.tree)
        ),
        Obstacle::NoMatchingFlavor { queue, flavors } => no_flavor(facts, queue, flavors),
        Obstacle::ExceedsQuota { asker, queue, closest, may_borrow } => format!(
            "{} needs {}{}, and ClusterQueue {} can never give more than {}{}{}. \
             Ask for less, use another queue, or have the quota raised.",
            subject(*asker),
            need(closest),
            charged_as(facts, &closest.account.resource),
            name(queue),
            closest.balance.reach,
            in_flavor(closest),
            if *may_borrow { ", even by borrowing" } else { "" }
        ),
        Obstacle::RolloutBlocked { queue, fitting, enough_unavailable } => format!(
            "It cannot roll out: ClusterQueue {} holds at most {}, so a new pod waits for quota that only an old pod can free. \
             Set strategy.rollingUpdate.maxUnavailable: {enough_unavailable}, or strategy.type: Recreate.",
            name(queue),
            text::count(fitting, "replica")
        ),
        Obstacle::EvictedForEver(timeout) => format!(
            "Its pods were not ready within the gang scheduling timeout of {timeout}, so Kueue deletes them and each new one starts over. \
             Make them ready sooner, or have gangScheduling.timeout raised."
        ),
        Obstacle::BehindStuckWork { queue, blocker } => format!(
            "ClusterQueue {} admits strictly in order, and ahead of it is {}, which can never fit. \
             Have that held or deleted, or use another queue.",
            name(queue),
            reader.name(*blocker)
        ),
    }
}

fn deactivated(workload: &str, cause: &Deactivation) -> String {
    let again = format!("Submit it again, or have spec.active set to true on its Workload {}.", name(workload));
    match cause {
        Deactivation::TimedOut { limit_seconds } => format!(
            "It has run past its time limit{}, and was stopped for good. \
             Submit it again with more in the label {TIME_LIMIT_LABEL}, as far as its queue allows.",
            limit_seconds.map(|limit| format!(" of {}", text::seconds(limit))).unwrap_or_default()
        ),
        Deactivation::ByHand => format!("Someone has deactivated it. {again}"),
        Deactivation::RetriesSpent => {
            format!("Its pods were never all ready in time, and Kueue has given up on it and deactivated it. {again}")
        }
        Deactivation::CheckRejected(words) => {
            format!("An admission check has rejected it. {again} Kueue says: {}.", words.trim_end_matches('.'))
        }
    }
}

fn inactive(queue: &Key, stop: Stop<'_>) -> String {
    match stop {
        Stop::Deleting => format!("{queue} is being deleted and admits nothing. Use another queue."),
        Stop::Held => {
            format!("{queue} is on hold and admits nothing until that is lifted. Wait for that, or use another queue.")
        }
        Stop::Broken(why) => format!("{queue} is not active ({why}). Have it repaired, or use another queue."),
    }
}

fn in_place_of(resource: &str, queue: &str, tree: &Tree) -> String {
    let covered = tree.queue(queue).into_iter().flat_map(|id| tree.quotas(id)).map(|(account, _)| &*account.resource);
    match text::nearest(resource, covered) {
        _ if accelerator::is_known(resource) => {
            "Use a queue that has, or have this one given a flavor with that resource.".to_owned()
        }
        Some(meant) => format!("Did you mean {}? Submit it again with that.", name(meant)),
        None => "Submit it again without that request, or have it added to the add-on's ignoredResources.".to_owned(),
    }
}

fn no_flavor(facts: &Facts, queue: &str, flavors: &[(&str, Mismatch)]) -> String {
    if flavors.iter().all(|(_, mismatch)| *mismatch == Mismatch::Labels) {
        let labels =
            flavors.iter().filter_map(|(flavor, _)| facts.flavor(flavor)).flat_map(|flavor| &flavor.node_labels);
        return format!(
            "Its nodeSelector or node affinity rules out every flavor of ClusterQueue {} ({}). \
             Submit it again with one that fits their labels ({}), or use a queue that has those nodes.",
            name(queue),
            text::list(flavors.iter().map(|(flavor, _)| name(flavor))),
            text::list(labels.map(|(key, value)| format!("{}={}", name(key), name(value))))
        );
    }
    let each = flavors.iter().map(|(flavor, mismatch)| {
        let lack = match mismatch {
            Mismatch::Labels => "has labels that its nodeSelector or node affinity rules out".to_owned(),
            Mismatch::SiblingKey => "lacks a label that it selects by and that another flavor has".to_owned(),
            Mismatch::Taint(key) => format!("needs a toleration of the taint {}", name(key)),
            Mismatch::HasNoTopology => "has no topology, and its pods' annotation asks for one".to_owned(),
            Mismatch::LacksLevel(level) => format!("has no topology level {level}"),
            Mismatch::IsOnlyForTopology => {
                "needs the pod annotation kueue.x-k8s.io/podset-unconstrained-topology".to_owned()
            }
        };
        format!("{} {lack}", name(flavor))
    });
    format!(
        "No flavor of ClusterQueue {} takes its pods: {}. Submit it again with pods that one of them takes, or use another queue.",
        name(queue),
        text::list(each)
    )
}

fn subject(asker: Asker) -> &'static str {
    match asker {
        Asker::Work => "It",
        Asker::Replica => "One replica",
        Asker::Grown => "At its new size it",
    }
}

fn claim_rejected(fault: Fault, words: &str) -> String {
    let fix = match fault {
        Fault::Direct => "Use resourceClaimTemplateName in place of resourceClaimName.",
        Fault::NoTemplate => "Create that ResourceClaimTemplate, and Kueue soon tries again.",
        Fault::UnmappedClass => {
            "Use a DeviceClass that has quota, or have this one added to Kueue's deviceClassMappings."
        }
        Fault::GateIsOff => "Drop the claim, or have that feature gate turned on.",
        Fault::UncountableRequest => {
            "Submit it again with a template that asks for an exact count of one class, without adminAccess."
        }
    };
    format!("Kueue cannot count its resource claim. {fix} Kueue says: {}.", words.trim_end_matches('.'))
}

fn queue_not_found(facts: &Facts, namespace: &str, queue: &str) -> String {
    let own: Vec<_> = facts
        .local_queues_in(namespace)
        .filter(|live| !facts.draining.contains(&live.key))
        .map(|live| live.key.name.as_str())
        .collect();
    let choice =
        if own.is_empty() { "It has no queue at all".to_owned() } else { format!("It has {}", text::list(&own)) };
    if queue.is_empty() {
        return format!(
            "It names no queue, and Kueue holds such work in this namespace. {choice}; name one with the label {QUEUE_LABEL}."
        );
    }
    let (guess, fix) = if facts.cluster_queue(queue).is_some() {
        (None, "a ClusterQueue of that name exists, but needs an entry for this namespace")
    } else {
        let known = own.iter().copied().chain(facts.cluster_queues().map(|(name, _)| name));
        (text::nearest(queue, known), "a new one needs an entry")
    };
    format!(
        "Namespace {} has no queue {}.{} {choice}; {fix} in the add-on's localQueues.",
        text::name(namespace),
        text::quoted(queue),
        guess.map(|nearest| format!(" Did you mean {}?", text::name(nearest))).unwrap_or_default()
    )
}
