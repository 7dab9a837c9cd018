//! Reports, as data. A field's name is its JSON key, and what shows them holds no rule or sum of its own.

mod cohorts;
mod overview;
mod plan_report;
mod tally;
mod target;
mod usage;
mod work;

pub use cohorts::CohortUse;
pub use overview::{Overview, QueueState, QueueUse};
pub use plan_report::PlanReport;
pub use target::Target;
pub use usage::ResourceUse;
pub use work::{WhyReport, WorkReport};
