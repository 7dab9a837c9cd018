//! Causes as whole sentences, in which "it" is the work. Some take a search, so word only what is shown.

use super::why::{Asker, Holder, Lack, Stop, Why};
use crate::base::text;
use crate::capacity::accelerator;
use crate::facts::Facts;
use crate::kueue::claims::Fault;
use crate::kueue::queue::{GENERAL_FLAVOR, GPU_FLAVOR};
use crate::kueue::submission::{Subject, Submission};
use crate::kueue::{PRIORITY_LABEL, QUEUE_LABEL};
use crate::object::Kind;
use crate::quota::{Balance, PODS, Shortage};

pub const UNCOUNTED_CLAIMS: &str = "This release of Kueue does not count resource claims, so the devices that it claims \
     are outside any quota, and other admitted work may find them taken.";
const OUTSIDE_QUOTA: &str = "so Kueue neither admits it nor counts it against any quota";

impl Why<'_> {
    #[expect(clippy::too_many_lines, reason = "one arm for each cause")]
    pub fn message(&self, facts: &Facts) -> String {
        let name = text::name;
        match self {
            Self::NamespaceNotQueued(work) => format!(
                "Namespace {} is never queued, {OUTSIDE_QUOTA}. Use another namespace, or {}.",
                name(&work.namespace),
                unlabel(work)
            ),
            Self::IntegrationDisabled(work) => format!(
                "{} is not among the add-on's integrations, {OUTSIDE_QUOTA}. Have it added there, or {}.",
                work.integration,
                unlabel(work)
            ),
            Self::NotTakenUp => format!(
                "Kueue was not queueing Deployments when it was written, {OUTSIDE_QUOTA}. \
                 Apply it again, or restart it, once the add-on is Deployed with deployment."
            ),
            Self::QueueNotFound { namespace, queue } => queue_not_found(facts, namespace, queue),
            Self::QueueClosed { namespace, queue } => format!(
                "The namespaceSelector of ClusterQueue {} leaves out namespace {}. \
                 Use another queue, or have the namespace labelled to match.",
                name(queue),
                name(namespace)
            ),
            Self::QueueInactive { queue, stop } => match stop {
                Stop::Deleting => format!("{queue} is being deleted and admits nothing. Use another queue."),
                Stop::Held => {
                    format!("{queue} is on hold and admits nothing. Have the hold lifted, or use another queue.")
                }
                Stop::Broken(why) => format!("{queue} is not active ({why}). Have it repaired, or use another queue."),
            },
            Self::PriorityClassNotFound(class) => {
                let known = text::list(facts.of_kind(Kind::WorkloadPriorityClass).map(|live| live.key.path()));
                let choice = if known.is_empty() { "There is none".to_owned() } else { format!("There are {known}") };
                format!(
                    "Its label {PRIORITY_LABEL} names {}, which is no priority class. \
                     {choice}; a new one needs an entry in the add-on's priorityClasses.",
                    text::quoted(class)
                )
            }
            Self::ResourceNotCovered { asker, queue, resource } => format!(
                "{} asks for {}{}, which ClusterQueue {} has no quota for. {}",
                subject(*asker),
                name(resource),
                charged_as(facts, resource),
                name(queue),
                match accelerator::hardware_vendor(resource) {
                    Some(_) => "Use a queue that has, or have this one given a flavor with that resource.",
                    None => "Drop the request, or have it added to the add-on's ignoredResources.",
                }
            ),
            Self::NoMatchingFlavor { queue, flavors } => format!(
                "Its nodeSelector or node affinity rules out every flavor of ClusterQueue {} ({}). Drop it, or use a queue that has those nodes.",
                name(queue),
                text::list(flavors.iter().map(|flavor| name(flavor)))
            ),
            Self::ExceedsQuota { asker, queue, closest, may_borrow } => format!(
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
            Self::RolloutBlocked { queue, fitting, enough_unavailable } => format!(
                "It cannot roll out: ClusterQueue {} holds at most {}, so a new pod waits for quota that only an old pod can free. \
                 Set strategy.rollingUpdate.maxUnavailable: {enough_unavailable}, or strategy.type: Recreate.",
                name(queue),
                text::count(fitting, "replica")
            ),
            Self::Deactivated { workload } => {
                format!(
                    "Its Workload {} is deactivated. Set spec.active to true there to queue it again.",
                    name(workload)
                )
            }
            Self::EvictedForEver(timeout) => format!(
                "Its pods were not ready within the gang scheduling timeout of {timeout}, so Kueue deletes them and each new one starts over. \
                 Make them ready sooner, or have gangScheduling.timeout raised."
            ),
            Self::ClaimRejected { fault, kueue_says } => claim_rejected(*fault, kueue_says),
            Self::Reported { message, .. } => format!("The operator reported: {message}"),

            Self::Short { queue, shortage, lack, holders, ahead } => {
                short(facts, queue, shortage, *lack, holders, ahead)
            }
            Self::BehindOthers { queue, ahead } => {
                format!("It would fit, but ClusterQueue {} admits strictly in order. {}", name(queue), place(ahead))
            }
            Self::Preempted { by, then } => {
                let by = by.map_or_else(|| "other work".to_owned(), |by| by.to_string());
                format!("It was preempted to make room for {by}. {}", then.message(facts))
            }
            Self::GangEvicted { timeout, times, retry_at, then } => format!(
                "Its pods were not all ready within the gang scheduling timeout{}, so it has been evicted {}. {} \
                 If they need longer, have gangScheduling.timeout raised.",
                timeout.as_ref().map(|timeout| format!(" of {timeout}")).unwrap_or_default(),
                text::count(times, "time"),
                retry_at.map_or_else(|| then.message(facts), |time| format!("It queues again at {time}."))
            ),
            Self::AdmissionChecksPending(checks) => {
                format!(
                    "Its quota is reserved, and it starts once these admission checks pass: {}.",
                    text::list(*checks)
                )
            }
            Self::Unschedulable { queue, pod, scheduler_says } => format!(
                "ClusterQueue {} has admitted it, but no node takes pod {}. The scheduler says: {scheduler_says}. \
                 A node may be on its way; if not, check its node selector and that one pod fits on one node.",
                name(queue),
                name(pod)
            ),
            Self::NextReplica { admitted, wanted, then } => {
                format!(
                    "{admitted} of {wanted} replicas are admitted, and this is about the next. {}",
                    then.message(facts)
                )
            }
            Self::Growing(then) => {
                format!("Its old size is admitted, and this is about what it asks for now. {}", then.message(facts))
            }
            Self::Pending(Some(words)) if words.contains("topology") => format!(
                "The free nodes do not lie together as it needs. It starts when they do, \
                 which is never if no one node or rack is large enough. Kueue says: {words}."
            ),
            Self::Pending(Some(words)) => format!("Kueue says: {}.", words.trim_end_matches('.')),
            Self::Pending(None) => {
                "Kueue has not considered it yet, or has passed it over with work just like it that does not fit."
                    .to_owned()
            }
            Self::NoWorkloadYet => "Kueue has made no Workload for it yet. \
                 If that lasts, kubectl describe shows why its pods are not made."
                .to_owned(),
            Self::KueueIsDown => "Kueue is down, and queues it once it is back.".to_owned(),
            Self::OutOfSight => "Whether Kueue has queued it cannot be seen with your rights.".to_owned(),

            Self::Admitted { queue, gang_deadline, has_uncounted_claims } => {
                let deadline = gang_deadline.as_ref().map(|timeout| {
                    format!(" Its pods are not all ready, and it is evicted if that takes over {timeout}.")
                });
                let claims = if *has_uncounted_claims { format!(" {UNCOUNTED_CLAIMS}") } else { String::new() };
                format!("ClusterQueue {} has admitted it.{}{claims}", name(queue), deadline.unwrap_or_default())
            }
            Self::AtWorker { queue, worker } => {
                format!(
                    "ClusterQueue {} has admitted it, and its pods are on the worker cluster {worker}.",
                    name(queue)
                )
            }
            Self::Finished => "It has finished, or is being deleted.".to_owned(),
            Self::NamesNoQueue => format!("It has no label {QUEUE_LABEL}, so it goes through no queue."),
            Self::NoKueue { is_suspended } => format!(
                "Kueue is not installed, so it goes through no queue.{}",
                if *is_suspended { " It is suspended; set spec.suspend to false to start it." } else { "" }
            ),
            Self::ScaledToZero => "It is scaled to zero, so nothing waits.".to_owned(),
        }
    }
}

/// The label of an existing Deployment cannot be changed.
fn unlabel(work: &Submission) -> String {
    let how = if work.model().is_some() { "create it anew without" } else { "drop" };
    format!("{how} the label {QUEUE_LABEL}")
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

/// Says where an amount comes from that the work may never have asked for.
fn charged_as(facts: &Facts, resource: &str) -> String {
    let inputs = facts.configuration().into_iter().flat_map(|(_, running)| running.charged_as(resource));
    let inputs = text::list(inputs.map(text::name));
    if inputs.is_empty() { inputs } else { format!(" (in which Kueue charges {inputs})") }
}

fn queue_not_found(facts: &Facts, namespace: &str, queue: &str) -> String {
    let own: Vec<_> = facts.local_queues_in(namespace).map(|live| live.key.name.as_str()).collect();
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

fn short(
    facts: &Facts,
    queue: &str,
    shortage: &Shortage<'_>,
    lack: Lack<'_>,
    holders: &[Holder<'_>],
    ahead: &[Subject<'_>],
) -> String {
    let (name, Balance { quota, used, free, .. }) = (text::name(queue), shortage.balance);
    let nominal = quota.nominal;
    let (problem, fix) = match lack {
        Lack::AboveShare { declared } => (
            format!(
                "more than the share of {nominal} that ClusterQueue {name} was cut to from {declared}, \
                 so it runs only on idle GPUs and never preempts"
            ),
            "It starts when enough of the cohort is idle.",
        ),
        Lack::Lent => (
            format!("which ClusterQueue {name} has, but has lent out"),
            "It starts when that work ends; with reclaim set, the queue would take its quota back.",
        ),
        Lack::CohortLimit { cohort } => (
            format!(
                "and ClusterQueue {name} uses {used} with a quota of {nominal}, and the borrowingLimit of cohort {} leaves {free} more for it",
                text::name(cohort)
            ),
            "It starts when enough of that work ends, or that limit is raised.",
        ),
        Lack::InUse { is_in_cohort } => {
            let limit = quota.borrowing.map(|limit| format!(" and a borrowingLimit of {limit}")).unwrap_or_default();
            let cohort =
                if is_in_cohort { format!("{limit}, and its cohort has {free} more for it") } else { String::new() };
            (
                format!("and ClusterQueue {name} uses {used} with a quota of {nominal}{cohort}"),
                "It starts when enough of that work ends, or the quota is raised.",
            )
        }
    };
    let holders = holders.iter().map(|holder| match holder.queue {
        own if own == queue => format!("{} holds {}", holder.subject, holder.amount),
        other => format!("{} in queue {} holds {}", holder.subject, text::name(other), holder.amount),
    });
    format!(
        "It needs {}{}{}, {problem}: {}. {} {fix}",
        need(shortage),
        in_flavor(shortage),
        charged_as(facts, &shortage.account.resource),
        text::list(holders),
        place(ahead)
    )
}

fn place(ahead: &[Subject<'_>]) -> String {
    match ahead {
        [] => "It is first in line.".to_owned(),
        _ => format!("It is number {} in line, after {}.", ahead.len() + 1, text::list(ahead)),
    }
}

fn need(shortage: &Shortage<'_>) -> String {
    match &*shortage.account.resource {
        PODS => text::count(shortage.needed, "pod"),
        resource => format!("{} {}", shortage.needed, text::name(resource)),
    }
}

/// " in flavor a100", or nothing for the flavors that users do not choose.
fn in_flavor(shortage: &Shortage<'_>) -> String {
    match &*shortage.account.flavor {
        GENERAL_FLAVOR | GPU_FLAVOR => String::new(),
        flavor => format!(" in flavor {}", text::name(flavor)),
    }
}
