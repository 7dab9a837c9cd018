//! A period, and what the record lacks of it.

use jiff::Timestamp;

use crate::base::{calendar, text};
use crate::usage::GapReason;
use crate::view::period::Span;

pub fn heading(span: &Span) -> String {
    let [since, until] = [span.since, span.until].map(|at| show(span, at));
    format!("From {since} until {until}")
}

pub fn show(span: &Span, at: Timestamp) -> String {
    calendar::show(at.as_second(), &calendar::zone(&span.time_zone))
}

/// What the figures may lack, one sentence for each.
pub fn caveats(span: &Span, missing: Option<&str>) -> Vec<String> {
    let mut caveats = Vec::new();
    if span.whole_since > span.since {
        caveats.push(format!("The record is whole from {}.", show(span, span.whole_since)));
    }
    if span.rounded {
        caveats.push(
            "The period is widened to whole days, since its single runs are no longer kept, or timeZone has changed."
                .to_owned(),
        );
    }
    for (reason, words) in
        [(GapReason::Damaged, "The record is damaged"), (GapReason::NotWatched, "No operator was watching")]
    {
        let gaps = span.gaps.iter().filter(|gap| gap.reason == reason);
        let gaps = text::list(gaps.map(|gap| {
            format!(
                "for {} from {}",
                text::seconds(gap.until.as_second() - gap.since.as_second()),
                show(span, gap.since)
            )
        }));
        caveats.extend((!gaps.is_empty()).then(|| format!("{words} {gaps}, so some use may be missing there.")));
    }
    caveats.extend(missing.map(str::to_owned));
    caveats
}
