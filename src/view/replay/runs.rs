//! The runs that are replayed, and what to know about them.

use crate::base::text;
use crate::simulate::{History, Setting};
use crate::usage::Run;
use crate::view::history::HistoryReport;

pub struct Runs {
    pub history: History,
    /// The start of the period that they were taken from.
    pub since: i64,
    pub remarks: Vec<String>,
}

impl Runs {
    /// Without a period, the cluster's record is taken from so long ago.
    pub const USUAL_SINCE: &str = "30d";

    pub fn of_record(HistoryReport { span, runs, missing }: HistoryReport, now: i64) -> Self {
        let mut history = History::default();
        for (place, run) in runs.into_iter().map(|row| row.0).enumerate() {
            history.add(place, Run { ended: run.ended.or(Some(now.max(run.started))), ..run });
        }
        history.sort();
        Self { history, since: span.since.as_second(), remarks: span.caveats(missing.as_deref()) }
    }

    /// Its own, and where their replay on this setting misleads.
    pub fn remarks_on(&self, setting: &Setting, has_base: bool) -> Vec<String> {
        let mut remarks = self.remarks.clone();
        if !has_base && self.history.period().is_some_and(|all| all.start < self.since) {
            remarks.push("The period starts amid work, and a replay with empty queues, so its first waits are too short; --base compares like with like.".to_owned());
        }
        let cut = setting.facts.cluster_queues().filter(|(_, queue)| !queue.declared.is_empty());
        let cut = text::list(cut.map(|(name, _)| text::name(name)));
        if !cut.is_empty() {
            remarks.push(format!("The quota of {cut} is cut to the ceiling; wq plan shows how far."));
        }
        remarks
    }
}
