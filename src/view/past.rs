//! What people ask of the record of runs.

use serde::{Deserialize, Serialize};

use super::history::HistoryReport;
use super::period::AskedPeriod;
use super::usage::UsageReport;
use crate::kueue::submission::WorkName;
use crate::usage::Grouping;

#[derive(Clone, Serialize, Deserialize)]
pub struct PastQuestion {
    pub period: AskedPeriod,
    /// `None` asks for the single runs.
    pub usage_by: Option<Vec<Grouping>>,
    #[serde(default)]
    pub only: Option<Only>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Only {
    /// The use of one ClusterQueue.
    Queue(String),
    /// The runs of one piece of work.
    Work(WorkName),
}

#[derive(Serialize, Deserialize)]
pub enum PastReport {
    Usage(UsageReport),
    History(HistoryReport),
}
