//! The replay of a change to the add-on, with each queue's work sent to the queue of its name.

use jiff::tz::TimeZone;
use serde_json::Value;

use super::proposal::Proposal;
use super::report::ReplayReport;
use super::runs::Runs;
use crate::plan::Inputs;
use crate::simulate::{Options, Replay, Setting};

impl ReplayReport {
    /// `None` if the spec has faults. The work of a queue that is gone never fits.
    pub fn of_change(
        runs: &Runs,
        document: &Value,
        base: Option<&Value>,
        inputs: Inputs<'_>,
    ) -> Option<(Self, TimeZone)> {
        let history = &runs.history;
        let setting = |document| {
            let setting = Proposal::new(document, inputs).setting(history.period()).ok()?;
            let kept = history.queues().into_iter().filter(|name| setting.facts.cluster_queue(name).is_some());
            Some(Setting { routes: kept.map(|name| (name.to_owned(), name.to_owned())).collect(), ..setting })
        };
        let (proposed, base) = (setting(document)?, base.and_then(setting));
        let replay = |setting| (setting, Replay::on(history, setting, Options::default(), &mut || ()));
        let remarks = runs.remarks_on(&proposed, base.is_some());
        let missing = (!remarks.is_empty()).then(|| remarks.join(" "));
        Some((Self::of(history, replay(&proposed), base.as_ref().map(replay), missing), proposed.schedule.zone.clone()))
    }
}
