//! Reports, as data. A field's name is its JSON key, and what shows them holds no rule or sum of its own.

mod cohorts;
mod detail;
mod draft;
mod limits;
mod list;
mod nodes;
mod overview;
mod past;
mod past_in_file;
mod period;
mod plan_report;
mod question;
mod replay;
mod start;
mod tally;
mod target;
mod usage;
mod viewer;
mod work;

pub use cohorts::CohortUse;
pub use detail::Detail;
pub use draft::Draft;
pub use limits::{BudgetUse, HeldFlavor, LimitUse};
pub use list::{Filter, WorkRow, WorkState, short_user};
pub use overview::{Overview, QueueState, QueueUse};
pub use past::{HistoryReport, PastQuestion, PastReport, Sums, UsageReport};
pub use period::{AskedPeriod, Coverage, Span};
pub use plan_report::PlanReport;
pub use question::{Question, Report, Standpoint, Topic};
pub use replay::{Change, Comparison, Proposal, QueueOutcome, ReplayReport, Side};
pub use start::EstimatedStart;
pub use target::{Target, TargetKind};
pub use usage::ResourceUse;
pub use work::{WhyReport, WorkReport};
