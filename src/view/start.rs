//! When waiting work starts.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::calendar;
use crate::explain::Estimate;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EstimatedStart {
    pub likely: Option<Timestamp>,
    /// Nine in ten of the simulated starts lie between these.
    pub likely_from: Option<Timestamp>,
    pub likely_until: Option<Timestamp>,
    pub latest: Option<Timestamp>,
    pub basis: String,
}

impl From<Estimate> for EstimatedStart {
    fn from(estimate: Estimate) -> Self {
        let (likely, latest) = match estimate {
            Estimate::NotSimulated(_) => (None, None),
            Estimate::Made { likely, latest, .. } => (likely, latest.ok()),
        };
        let times = [likely.map(|own| own.at), likely.map(|own| own.from), likely.and_then(|own| own.until), latest];
        let [likely, likely_from, likely_until, latest] = times.map(|time| time.map(calendar::timestamp));
        Self { likely, likely_from, likely_until, latest, basis: estimate.basis() }
    }
}
