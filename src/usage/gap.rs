//! The times for which the record may lack something.

use std::ops::Range;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gap {
    pub since: Timestamp,
    pub until: Timestamp,
    pub reason: GapReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum GapReason {
    NotWatched,
    Damaged,
}

/// Puts them in order, and joins those that touch and, of too many, the oldest.
pub(super) fn merge(gaps: &mut Vec<Range<i64>>, most: usize) {
    gaps.retain(|gap| !gap.is_empty());
    gaps.sort_by_key(|gap| gap.start);
    let mut excess = gaps.len().saturating_sub(most);
    gaps.dedup_by(|later, earlier| {
        let joins = excess > 0 || later.start <= earlier.end;
        if joins {
            earlier.end = earlier.end.max(later.end);
            excess = excess.saturating_sub(1);
        }
        joins
    });
}
