//! How much of a queue's budget is gone.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::api::spec::WhenSpent;
use crate::base::{calendar, text};
use crate::facts::Facts;
use crate::facts::meter::Meters;
use crate::kueue::queue_limits::Budget;

/// The share from which people are told.
const LOW: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spending {
    #[serde(flatten)]
    pub budget: Budget,
    pub used_gpu_hours: f64,
    /// When the next period starts.
    pub until: Timestamp,
}

impl Spending {
    /// `None` if the queue has no budget, or its use is not known.
    pub fn of(facts: &Facts, queue: &str, now: i64) -> Option<Self> {
        Some(Self::read(facts.meters.as_ref()?, queue, facts.limits(queue)?.budget?, now))
    }

    pub fn read(meters: &Meters, queue: &str, budget: Budget, now: i64) -> Self {
        let (used_gpu_hours, period) = meters.used(queue, budget.per, now);
        Self { budget, used_gpu_hours, until: calendar::timestamp(period.end) }
    }

    pub fn is_low(&self) -> bool {
        self.used_gpu_hours >= self.budget.gpu_hours * LOW
    }

    pub fn is_spent(&self) -> bool {
        self.used_gpu_hours >= self.budget.gpu_hours
    }

    pub fn holds_work(&self) -> bool {
        self.is_spent() && self.budget.when_spent == WhenSpent::Hold
    }
}

/// "81.5 of its 100 GPU-hours for this month".
impl fmt::Display for Spending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Budget { gpu_hours, per, .. } = self.budget;
        let used = text::decimal(self.used_gpu_hours);
        write!(f, "{used} of its {gpu_hours} GPU-hours for this {}", per.noun())
    }
}
