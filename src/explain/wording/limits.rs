use super::reader::Reader;
use crate::base::text::{self, count, name};
use crate::facts::Facts;
use crate::kueue::workload::Gate;
use crate::limits::bars::Bar;
use crate::limits::entry;

pub fn barred(queue: &str, bar: &Bar, reader: Reader<'_>) -> String {
    let facts = reader.queues.facts;
    let shown = name(queue);
    match bar {
        Bar::Budget(spending, _) if spending.budget.gpu_hours <= 0.0 => format!(
            "ClusterQueue {shown} starts no GPU work, since its budget is 0. Use another queue, or have that raised."
        ),
        Bar::Budget(spending, kept) => format!(
            "ClusterQueue {shown} has used {spending}, so it starts no further GPU work until {}.{} \
             Wait for that, use another queue, or have the budget raised.",
            reader.time(spending.until.as_second()),
            kept.map(|kept| format!(" Its model may keep the {} that it had.", count(kept, "replica")))
                .unwrap_or_default()
        ),
        Bar::Jobs { cap: 0, .. } => {
            let mut later = facts.limits(queue).into_iter().flat_map(|limits| &limits.later_quotas);
            let advice = match later.find(|later| later.jobs != Some(0)) {
                Some(later) => format!("A window changes that at {}.", reader.time(later.from.as_second())),
                None => "Use another queue, or have that raised.".to_owned(),
            };
            format!("ClusterQueue {shown} takes no work now, since its quota.jobs is 0. {advice}")
        }
        Bar::Jobs { cap, ahead } => format!(
            "ClusterQueue {shown} takes at most {} at once, and has that many running or in line. \
             It is number {} of those that are let in as others end. Wait for that, or have quota.jobs raised.",
            count(cap, "workload"),
            ahead + 1
        ),
        Bar::UserJobs { cap } => format!(
            "ClusterQueue {shown} takes at most {} of one user at once, and its submitter has that many running or in line. \
             It is let in as those end. Wait for that, or have perUser.jobs raised.",
            count(cap, "workload")
        ),
        Bar::UserGpus { cap, needed, .. } if needed > cap => format!(
            "It needs {}, and ClusterQueue {shown} gives one user at most {cap}. \
             Ask for less, use another queue, or have perUser.gpu raised.",
            count(needed, "GPU")
        ),
        Bar::UserGpus { cap, taken, needed } => format!(
            "ClusterQueue {shown} gives one user at most {}. Its submitter has {taken} running or in line, and their next work needs {needed}. \
             It is let in as those end. Wait for that, or have perUser.gpu raised.",
            count(cap, "GPU")
        ),
        Bar::HeldFlavor(flavor) => format!(
            "{} Its pods tolerate every taint, so they could get that flavor. \
             Wait for the hold to be lifted, or submit it again with tolerations that name their keys.",
            hold(flavor, facts)
        ),
        Bar::PriorityClass(class) => {
            facts.limits(queue).map(|limits| entry::class_advice(queue, limits, class)).unwrap_or_default()
        }
        Bar::CannotStart => at_gate(bar.gate()),
    }
}

pub fn at_gate(gate: Gate) -> String {
    let limit = match gate {
        Gate::Held => {
            return "Its hold is lifted, and the operator puts it back in line as soon as it runs.".to_owned();
        }
        Gate::BudgetSpent => "its queue's budget",
        Gate::JobCapReached => "its queue's cap on jobs",
        Gate::UserCapReached => "its queue's caps for each user",
        Gate::FlavorHeld => "a flavor that is on hold",
        Gate::PriorityClassNotAllowed => "the priority classes that its queue allows",
    };
    format!(
        "It is out of the line for {limit}. The operator lets it in as soon as that allows, and has to be running for it."
    )
}

pub fn flavors_held(flavors: &[&str], facts: &Facts) -> String {
    let holds: Vec<_> = flavors.iter().take(text::LONGEST_LIST).map(|flavor| hold(flavor, facts)).collect();
    format!(
        "{} It fits no other flavor of its queue. Wait for the hold to be lifted, or use another queue.",
        holds.join(" ")
    )
}

fn hold(flavor: &str, facts: &Facts) -> String {
    let reason = facts.flavor(flavor).and_then(|own| own.hold.as_deref()).unwrap_or_default();
    format!("Flavor {} is on hold: {}.", name(flavor), reason.trim_end_matches('.'))
}
