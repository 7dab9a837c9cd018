//! Causes as whole sentences, in which "it" is the work. Some take a search, so word only what is shown.

mod entry;
mod estimate;
mod limits;
mod obstacle;
mod reader;
mod start;
mod turn;

pub use reader::Reader;
pub use start::UNCOUNTED_CLAIMS;

use super::why::{Turn, Why};
use crate::base::text;
use crate::kueue::eviction::Eviction;
use crate::kueue::submission::Subject;

impl Why<'_> {
    pub fn message(&self, reader: Reader<'_>) -> String {
        match self {
            Self::Entry(entry) => entry::words(entry, reader),
            Self::Obstacle(obstacle) => obstacle::words(obstacle, reader),
            Self::Turn(turn) => turn::words(turn, reader),
            Self::Start(start) => start::words(start, reader),
            Self::Evicted { eviction, by, is_replica, then } => evicted(eviction, *by, *is_replica, then, reader),
            Self::NextReplica { admitted, wanted, most, then } => {
                let limit = most.map(|most| {
                    format!(" Its queue can never hold more than {most}; ask for fewer, or have the quota raised.")
                });
                format!(
                    "{admitted} of {wanted} replicas are admitted, and this is about the next. {}{}",
                    then.message(reader),
                    limit.unwrap_or_default()
                )
            }
            Self::Growing(then) => {
                format!("Its old size is admitted, and this is about what it asks for now. {}", then.message(reader))
            }
            Self::LeftBehind { label, then } => format!(
                "Its label now names queue {}, but Kueue does not move work that has been held, kept out by a limit or evicted; submit it again for that. {}",
                text::name(label),
                then.message(reader)
            ),
            Self::Reported { message, .. } => format!("The operator reported: {message}"),
        }
    }
}

fn evicted(
    eviction: &Eviction,
    by: Option<Subject<'_>>,
    is_replica: bool,
    then: &Why<'_>,
    reader: Reader<'_>,
) -> String {
    let past = match eviction {
        Eviction::Preempted(preemption) => format!(
            "{} was preempted to make room for {}{}.",
            if is_replica { "The replica before it" } else { "It" },
            by.map_or_else(|| "other work".to_owned(), |by| reader.name(by)),
            if preemption.is_reclaim { ", whose queue took back the quota that it had lent" } else { "" }
        ),
        Eviction::GangTimeout { requeues, .. } => format!(
            "Its pods were not all ready within the gang scheduling timeout{}, so it has been evicted {}.",
            reader.queues.gang_timeout.as_ref().map(|timeout| format!(" of {timeout}")).unwrap_or_default(),
            text::count(requeues, "time")
        ),
        Eviction::CheckRetry { .. } => "An admission check has sent it back for another try.".to_owned(),
        Eviction::QueueStopped => "It was evicted when its queue was stopped.".to_owned(),
        Eviction::NodeFailed => "It was evicted when a node of its failed.".to_owned(),
        Eviction::Other(words) => format!("It was evicted. Kueue says: {}.", words.trim_end_matches('.')),
        Eviction::Deactivated(_) => "It was deactivated.".to_owned(),
    };
    let mut sentences = vec![past];
    if let Some(time) = eviction.retry_at() {
        sentences.push(format!("It queues again at {time}."));
    }
    let is_crowded = matches!(then, Why::Start(_));
    if is_crowded || eviction.retry_at().is_none() && !matches!(then, Why::Turn(Turn::Pending(_))) {
        sentences.push(then.message(reader));
    } else if eviction.retry_at().is_none() {
        sentences.push("It is back in line.".to_owned());
    }
    if matches!(eviction, Eviction::GangTimeout { .. }) && !is_crowded {
        sentences.push("If they need longer, have gangScheduling.timeout raised.".to_owned());
    }
    sentences.join(" ")
}
