//! The period that a report covers, and what the record lacks of it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::{calendar, text};
use crate::usage::{Gap, GapReason};

/// The keys that the reports about the past share.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    pub since: Timestamp,
    pub until: Timestamp,
    pub time_zone: String,
    /// Anything earlier may lack runs.
    pub whole_since: Timestamp,
    /// The period was widened to whole days, since its single runs are no longer kept or its days were those of another zone.
    pub rounded: bool,
    pub gaps: Vec<Gap>,
}

impl Span {
    pub fn heading(&self) -> String {
        let [since, until] = [self.since, self.until].map(|at| self.show(at));
        format!("From {since} until {until}")
    }

    pub fn show(&self, at: Timestamp) -> String {
        calendar::show(at.as_second(), &calendar::zone(&self.time_zone))
    }

    /// What the figures may lack, one sentence for each.
    pub fn caveats(&self, missing: Option<&str>) -> Vec<String> {
        let mut caveats = Vec::new();
        if self.whole_since > self.since {
            caveats.push(format!("The record is whole from {}.", self.show(self.whole_since)));
        }
        if self.rounded {
            let widened = "The period is widened to whole days, since its single runs are no longer kept, or timeZone has changed.";
            caveats.push(widened.to_owned());
        }
        for (reason, words) in
            [(GapReason::Damaged, "The record is damaged"), (GapReason::NotWatched, "No operator was watching")]
        {
            let gaps = self.gaps.iter().filter(|gap| gap.reason == reason);
            let gaps = text::list(gaps.map(|gap| {
                format!(
                    "for {} from {}",
                    text::seconds(gap.until.as_second() - gap.since.as_second()),
                    self.show(gap.since)
                )
            }));
            if !gaps.is_empty() {
                caveats.push(format!("{words} {gaps}, so some use may be missing there."));
            }
        }
        caveats.extend(missing.map(str::to_owned));
        caveats
    }
}
