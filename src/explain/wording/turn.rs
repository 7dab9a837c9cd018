use std::collections::BTreeMap;
use std::fmt;

use super::reader::Reader;
use crate::base::Quantity;
use crate::base::text::{self, name};
use crate::explain::why::{Holder, Lack, Place, Reclaim, Shield, Turn};
use crate::facts::Facts;
use crate::kueue::queue;
use crate::quota::{Balance, PODS, Shortage};

pub fn words(turn: &Turn<'_>, reader: Reader<'_>) -> String {
    match turn {
        Turn::Short { queue, shortage, lack, holders, place: own } => {
            let (problem, fix) = short(queue, shortage.balance, *lack);
            format!(
                "It needs {}{}{}, {problem}: {}.{} {fix}{}",
                need(shortage),
                in_flavor(shortage),
                charged_as(reader.queues.facts, &shortage.account.resource),
                holdings(queue, holders, reader),
                place(own, reader),
                stuck_among(holders, reader)
            )
        }
        Turn::Preempting { queue } => format!(
            "ClusterQueue {} is evicting other work to make room for it. It starts once those pods have gone.",
            name(queue)
        ),
        Turn::BehindOthers { queue, place: own } => {
            format!("It would fit, but ClusterQueue {} admits strictly in order.{}", name(queue), place(own, reader))
        }
        Turn::BehindLender { queue } => format!(
            "It would fit if ClusterQueue {} borrowed, but Kueue keeps what is free for work that waits in another queue of the cohort. \
             It starts once that work has started, or its own queue has room.",
            name(queue)
        ),
        Turn::BehindUnreadyWork(unready) => format!(
            "It would fit, but with blockAdmission Kueue admits nothing until all admitted work is ready. It waits for {} to be ready or evicted.",
            reader.names(unready, unready.len())
        ),
        Turn::TopologyFull(words) => format!(
            "Its quota is free, but the free nodes do not lie together as it needs. It starts when enough other work there ends. Kueue says: {}.",
            words.trim_end_matches('.')
        ),
        Turn::AdmissionChecksPending(checks) => {
            format!("Its quota is there, and it starts once these admission checks pass: {}.", text::list(checks))
        }
        Turn::Pending(Some(words)) => format!("Kueue says: {}.", words.trim_end_matches('.')),
        Turn::Pending(None) => "Nothing that can be seen is in its way, and Kueue has yet to consider it.".to_owned(),
        Turn::WouldStart { queue, evicts } => format!(
            "ClusterQueue {} would admit it now{}.",
            name(queue),
            if *evicts { ", by evicting other work" } else { "" }
        ),
        Turn::SomeWouldStart { queue, now, ever, wanted } => format!(
            "ClusterQueue {} has room for {now} of its {wanted} replicas now. {}",
            name(queue),
            if ever < wanted {
                format!("It can never hold more than {ever}; ask for fewer, or have the quota raised.")
            } else {
                "The rest start as other work ends or is evicted.".to_owned()
            }
        ),
    }
}

/// The problem, and when it ends.
fn short(queue: &str, Balance { quota, used, free, .. }: Balance, lack: Lack<'_>) -> (String, &'static str) {
    let (queue, nominal) = (name(queue), quota.nominal);
    match lack {
        Lack::AboveShare { declared } => (
            format!(
                "more than the share of {nominal} that ClusterQueue {queue} was cut to from {declared}, \
                 so it runs only on idle GPUs and never preempts"
            ),
            "It starts when enough of the cohort is idle.",
        ),
        Lack::Lent(reclaim) => (format!("which ClusterQueue {queue} has, but has lent out"), return_of(reclaim)),
        Lack::CohortLimit { cohort } => (
            format!(
                "and ClusterQueue {queue} uses {used} with a quota of {nominal}, and the borrowingLimit of cohort {} leaves {free} more for it",
                name(cohort)
            ),
            "It starts when enough of that work ends, or that limit is raised.",
        ),
        Lack::InUse { is_in_cohort } => {
            let limit = quota.borrowing.map(|limit| format!(" and a borrowingLimit of {limit}")).unwrap_or_default();
            let cohort =
                if is_in_cohort { format!("{limit}, and its cohort has {free} more for it") } else { String::new() };
            (
                format!("and ClusterQueue {queue} uses {used} with a quota of {nominal}{cohort}"),
                "It starts when enough of that work ends, or the quota is raised.",
            )
        }
    }
}

fn return_of(reclaim: Reclaim) -> &'static str {
    match reclaim {
        Reclaim::Off => "It starts when that work ends; with reclaim set, the queue would take its quota back.",
        Reclaim::OnlyFromLowerPriority => {
            "The queue takes its quota back only from work of lower priority. It starts when that work ends, or with a higher priority class."
        }
        Reclaim::Shielded(Shield::HeldQueue) => {
            "Kueue evicts nothing from a queue that is on hold. It starts when that work ends, or that hold is lifted."
        }
        Reclaim::Shielded(Shield::NoTopology) => {
            "Kueue cannot evict work that was admitted before its flavor had a topology. It starts when that work ends, or is held and released."
        }
        Reclaim::UnderWay => "The queue takes it back when its turn comes.",
    }
}

/// Work that the reader may not see is summed by its queue.
fn holdings(queue: &str, holders: &[Holder], reader: Reader<'_>) -> String {
    let mut hidden: BTreeMap<&str, Quantity> = BTreeMap::new();
    for holder in holders.iter().filter(|holder| !reader.sees(&holder.work.namespace)) {
        *hidden.entry(&holder.queue).or_default() += holder.amount;
    }
    let seen = holders.iter().filter(|holder| reader.sees(&holder.work.namespace));
    let seen = seen.map(|holder| (Some(holder.work.subject()), holder.queue.as_str(), holder.amount));
    let all = seen.chain(hidden.into_iter().map(|(queue, amount)| (None, queue, amount)));
    text::list(all.map(|(work, place, amount)| {
        fmt::from_fn(move |f| {
            match work {
                Some(work) => write!(f, "{work}")?,
                None => f.write_str("other namespaces' work")?,
            }
            if place == queue {
                write!(f, " holds {amount}")
            } else {
                write!(f, " in queue {} holds {amount}", name(place))
            }
        })
    }))
}

fn stuck_among(holders: &[Holder], reader: Reader<'_>) -> String {
    let stuck: Vec<_> = holders.iter().filter(|holder| holder.is_stuck).map(|holder| holder.work.subject()).collect();
    if stuck.is_empty() {
        return String::new();
    }
    format!(" But {} can never start, and so never end; have that held or deleted.", reader.names(&stuck, stuck.len()))
}

fn place(Place { number, ahead }: &Place<'_>, reader: Reader<'_>) -> String {
    match number {
        0 => String::new(),
        1 => " It is first in line.".to_owned(),
        _ => format!(" It is number {number} in line, after {}.", reader.names(ahead, number - 1)),
    }
}

/// Says where an amount comes from that the work may never have asked for.
pub fn charged_as(facts: &Facts, resource: &str) -> String {
    let inputs = facts.configuration().into_iter().flat_map(|(_, running)| running.charged_as(resource));
    let inputs = text::list(inputs.map(text::name));
    if inputs.is_empty() { inputs } else { format!(" (in which Kueue charges {inputs})") }
}

pub fn need(shortage: &Shortage<'_>) -> String {
    match &*shortage.account.resource {
        PODS => text::count(shortage.needed, "pod"),
        resource => format!("{} {}", shortage.needed, text::name(resource)),
    }
}

/// " in flavor a100", or nothing for the flavors that users do not choose.
pub fn in_flavor(shortage: &Shortage<'_>) -> String {
    queue::in_flavor(&shortage.account.flavor)
}
