//! A LocalQueue with the ClusterQueue behind it. A list asks the same of one for each piece of work, so answers are kept.

use std::cell::OnceCell;

use super::why::{Obstacle, Stop};
use crate::facts::Facts;
use crate::kueue::live::{Activity, Live};
use crate::quota::{NodeId, Tree};

pub struct Way<'a> {
    pub local: &'a Live,
    pub cluster: Option<&'a Live>,
    id: OnceCell<Option<NodeId>>,
    is_open: OnceCell<bool>,
}

impl<'a> Way<'a> {
    pub fn new(facts: &'a Facts, local: &'a Live) -> Self {
        let cluster = local.bound_queue().and_then(|name| facts.cluster_queue(name));
        Self { local, cluster, id: OnceCell::new(), is_open: OnceCell::new() }
    }

    pub fn id(&self, tree: &Tree) -> Option<NodeId> {
        *self.id.get_or_init(|| tree.queue(self.local.bound_queue()?))
    }

    /// Whether the ClusterQueue takes work from the namespace, as far as is known.
    pub fn is_open(&self, facts: &Facts) -> bool {
        *self.is_open.get_or_init(|| {
            let queue = self.cluster.and_then(Live::as_cluster_queue);
            queue.is_none_or(|queue| facts.is_open(&queue.spec, &self.local.key.namespace))
        })
    }

    /// What keeps either queue from admitting anything.
    pub fn stop(&self) -> Option<Obstacle<'a>> {
        // A LocalQueue repeats what its ClusterQueue says, a moment later and without the cause.
        let is_echo = self.cluster.is_some() && matches!(self.local.activity, Some(Activity::Inactive(_)));
        let of_cluster = self.cluster.and_then(stop);
        if is_echo { of_cluster } else { of_cluster.or_else(|| stop(self.local)) }
    }
}

fn stop(queue: &Live) -> Option<Obstacle<'_>> {
    let stop = match &queue.activity {
        _ if queue.stored.is_deleting => Stop::Deleting,
        Some(Activity::Held) => Stop::Held,
        Some(Activity::Inactive(why)) => Stop::Broken(why),
        Some(Activity::Active | Activity::Unseen) | None => return None,
    };
    Some(Obstacle::QueueInactive { queue: &queue.key, stop })
}
