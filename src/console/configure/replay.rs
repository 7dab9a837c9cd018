//! What the change would have done to the recorded work.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{Markup, html};

use super::check::{self, KeptReading};
use super::draft::Draft;
use crate::base::text;
use crate::console::html::parts::{self, NOTHING};
use crate::inquiry::Inquiry;
use crate::view::words::{Tone, replay};
use crate::view::{AskedPeriod, Change, Comparison, ReplayReport, Runs};

const SHOWN: [&str; 5] = ["mean wait", "p95 wait", "never fit", "timed out", "preemptions"];

pub struct Replayed {
    pub revision: usize,
    /// The error says why there is none.
    outcome: Result<(ReplayReport, TimeZone), String>,
}

impl Replayed {
    pub async fn run(inquiry: &Inquiry, draft: &Draft, reading: &KeptReading) -> Self {
        let period = AskedPeriod::starting(Runs::USUAL_SINCE);
        let history = inquiry.history(period, None).await.map_err(|error| text::causes(&error));
        let outcome = history.and_then(|history| {
            let runs = Runs::of_record(history, Timestamp::now().as_second());
            let base = draft.identity.is_some().then_some(&*draft.base);
            ReplayReport::of_change(&runs, &draft.document, base, check::inputs(reading.value.as_ref()?))
                .ok_or_else(|| "the spec has faults".to_owned())
        });
        Self { revision: draft.revision, outcome }
    }

    pub fn is_made(&self) -> bool {
        self.outcome.is_ok()
    }

    pub fn show(&self) -> Markup {
        let (report, zone) = match &self.outcome {
            Ok(replayed) => replayed,
            Err(problem) => return parts::empty("There is no history to replay", parts::sentence(problem)),
        };
        let Some(basis) = replay::basis(report, zone) else { return html! { p.muted { (replay::NO_RUNS) } } };
        let measures = || replay::MEASURES.into_iter().filter(|(label, _)| SHOWN.contains(label));
        html! {
            @if report.changes.iter().all(|own| own.change == Change::Same) { p { (replay::no_change(report)) } }
            table.rows #replay {
                thead { tr { th { "Queue" } th { "Verdict" } @for (label, _) in measures() { th.number.label { (label) } } } }
                tbody { @for Comparison { name, change } in replay::most_changed(report) { tr {
                    th scope="row" { (text::name(name)) }
                    td.lead { @match change {
                        Change::Gains => (parts::badge(Tone::Good, "Gains")),
                        Change::Loses => (parts::badge(Tone::Bad, "Loses")),
                        Change::Same => (parts::badge(Tone::Plain, "Same")),
                    } }
                    @for (label, measure) in measures() {
                        @let [old, new] = [report.before(), &report.proposed].map(|side| side.queue(name).and_then(measure).unwrap_or_else(|| NOTHING.to_owned()));
                        td.number data-label=(label) { @if old == new { (new) } @else { span.muted { (old) " → " } b { (new) } } }
                    }
                } } }
            }
            p.note { (basis.into_iter().chain(replay::left_out(report)).chain(report.missing.clone()).collect::<Vec<_>>().join(" ")) }
        }
    }
}
