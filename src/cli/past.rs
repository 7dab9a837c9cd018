//! What `wq usage` and `wq history` share: the period, getting the report, and saying what it lacks.

use comfy_table::{CellAlignment, Table};
use jiff::Timestamp;

use super::connection::Connection;
use super::error::Error;
use super::inquiry::Inquiry;
use super::output::{self, HEADING, paint};
use crate::api;
use crate::base::{calendar, text};
use crate::cluster::record::{self, ReadError};
use crate::cluster::{self, report};
use crate::usage::GapReason;
use crate::view::{AskedPeriod, PastQuestion, PastReport, Span};

#[derive(clap::Args)]
pub struct PeriodArgs {
    /// One calendar month [default: this one]
    #[arg(long, value_name = "YYYY-MM", conflicts_with_all = ["since", "until"])]
    month: Option<String>,
    /// From this date or time, or from so long ago, such as 7d. Without an offset it is in the add-on's timeZone
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Up to this date or time, and not including it [default: now]
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
}

impl From<PeriodArgs> for AskedPeriod {
    fn from(PeriodArgs { month, since, until }: PeriodArgs) -> Self {
        Self { month, since, until }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

/// Whoever may read the record does, which needs no operator. Anyone else asks the operator.
pub async fn ask(connection: &Connection, question: &PastQuestion) -> Result<PastReport, Error> {
    let (Inquiry { client, namespace }, now) = (Inquiry::open(connection).await?, Timestamp::now().as_second());
    let published = cluster::find_operator_namespace(&client).await.unwrap_or_default();
    let home = published.or(connection.namespace.clone()).unwrap_or_else(|| api::NAME.to_owned());
    match record::answer(&client, &home, question, None, usize::MAX, now).await {
        Err(ReadError::Call(error)) if error.code() == Some(403) => {}
        // Whoever may not look for the operator's namespace has looked in their own.
        Err(missing @ ReadError::Missing(_)) => {
            return report::ask_about_past(&client, &namespace, question).await.ok_or(missing)?.map_err(Error::Cluster);
        }
        answer => return Ok(answer?),
    }
    let unanswered = || {
        Err(format!(
            "you have no rights in namespace {}, or the operator does not answer. \
             Name your own namespace with -n, or try again once the operator runs",
            text::name(&namespace)
        ))
    };
    report::ask_about_past(&client, &namespace, question).await.unwrap_or_else(unanswered).map_err(Error::Cluster)
}

/// The columns from `first_number` on are set to the right.
pub fn table(header: &[&str], rows: impl Iterator<Item = Vec<String>>, first_number: usize) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header.iter().map(|name| name.to_uppercase()));
    table.add_rows(
        rows.map(|row| row.into_iter().map(|cell| if cell.is_empty() { "-".to_owned() } else { text::name(&cell) })),
    );
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if index >= first_number {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let lines = table.lines().map(|line| line.trim_end().to_owned());
    lines.enumerate().map(|(index, line)| if index == 0 { paint(HEADING, line) } else { line }).collect()
}

pub fn heading(span: &Span) -> String {
    let [since, until] = [span.since, span.until].map(|at| show(span, at));
    format!("From {since} until {until}")
}

fn show(span: &Span, at: Timestamp) -> String {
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

pub fn print_text(mut lines: Vec<String>, span: &Span, missing: Option<&str>) -> Result<(), Error> {
    lines.extend(caveats(span, missing).iter().flat_map(|caveat| output::note(Some(caveat))));
    Ok(output::print_lines(&lines)?)
}

/// The caveats go to standard error, so that they are seen and the file stays plain.
pub fn print_csv(csv: &str, span: &Span, missing: Option<&str>) -> Result<(), Error> {
    caveats(span, missing).iter().try_for_each(|caveat| output::tell(&format!("note: {caveat}")))?;
    Ok(output::print(csv)?)
}
