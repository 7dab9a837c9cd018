//! Which spec is in force: the stored one, or the one last accepted.

use serde_json::Value;

use super::planner::Inputs;
use super::verdict::{Plan, Review, Verdict};
use super::{maintain, plan};
use crate::state::State;

/// The verdict on the stored add-on, and the plan that the operator acts on.
pub struct Decision {
    pub candidate: Verdict,
    /// Whether the candidate takes the place of the spec last accepted.
    pub takes_effect: bool,
    fallback: Option<Plan>,
}

impl Decision {
    /// With `may_take_effect` false the candidate is only judged.
    pub fn make(document: &Value, inputs: Inputs<'_>, may_take_effect: bool) -> Self {
        let candidate = plan(document, inputs);
        let takes_effect = may_take_effect && candidate.plan().is_some_and(|plan| !plan.review.options.is_dry_run);
        Self { candidate, takes_effect, fallback: if takes_effect { None } else { maintain(inputs) } }
    }

    pub fn in_force(&self) -> Option<&Plan> {
        if self.takes_effect { self.candidate.plan() } else { self.fallback.as_ref() }
    }

    pub fn reviews(&self) -> impl Iterator<Item = &Review> {
        self.fallback.iter().map(|plan| &plan.review).chain([self.candidate.review()])
    }

    /// What to remember. The survey behind a refusal is kept too, so that a failed read cannot lift it.
    pub fn next_state(&self, current: &State) -> State {
        let (decisions, mut capacity) = match self.in_force() {
            Some(plan) => ((*plan.next).clone(), plan.review.history.clone()),
            None => (current.decisions.clone(), current.capacity.clone()),
        };
        capacity.extend(self.candidate.review().history.clone());
        State { decisions, capacity }
    }
}
