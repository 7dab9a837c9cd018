//! What is on its way out, and the work that came too late for it.

use std::collections::BTreeMap;

use crate::api::Integration;
use crate::facts::Piece;
use crate::kueue::submission::Submission;
use crate::object::Key;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closing {
    pub(super) leaving: Leaving,
    /// As [`Draining::cutoff`](crate::state::Draining::cutoff).
    pub(super) cutoff: i64,
    /// "ClusterQueue a is no longer in the spec".
    pub(super) fate: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Leaving {
    Queue(Key),
    Integration(LeavingIntegration),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeavingIntegration {
    pub integration: Integration,
    /// Whether Kueue stops looking at pods with it.
    pub is_last_for_pods: bool,
}

impl LeavingIntegration {
    pub fn is_needed_by(self, piece: &Piece<'_>) -> bool {
        match piece.integration {
            Some(Integration::Pod) => {
                self.is_last_for_pods
                    || self.integration == piece.root.map_or(Integration::Pod, |root| root.integration)
            }
            own => own == Some(self.integration),
        }
    }
}

impl Closing {
    /// For a latecomer.
    pub fn advice(&self) -> String {
        format!(
            "{} and goes when its earlier work has run. This came later and may never start; submit it to another queue",
            self.fate
        )
    }
}

/// Waiting work that came after its queue or integration had left the spec.
pub fn latecomers<'a>(closings: &'a [Closing], work: &[Piece<'a>]) -> Vec<(&'a Submission, &'a Closing)> {
    let (mut queues, mut integrations) = (BTreeMap::new(), Vec::new());
    for closing in closings {
        match &closing.leaving {
            Leaving::Queue(key) => drop(queues.insert(key, closing)),
            Leaving::Integration(leaving) => integrations.push((leaving, closing)),
        }
    }
    let missed = |piece: &Piece<'a>| {
        let of_queues = piece.queues().filter_map(|key| queues.get(&key).copied());
        let of_kind =
            integrations.iter().filter(|(leaving, _)| leaving.is_needed_by(piece)).map(|(_, closing)| *closing);
        let is_of_earlier_model =
            |cutoff| piece.root.is_some_and(|root| root.integration.is_long_running() && root.created <= cutoff);
        let closing = of_queues
            .chain(of_kind)
            .find(|closing| piece.created > closing.cutoff && !is_of_earlier_model(closing.cutoff))?;
        Some((piece.submission?, closing))
    };
    work.iter().filter(|piece| piece.reservation.is_none()).filter_map(missed).collect()
}
