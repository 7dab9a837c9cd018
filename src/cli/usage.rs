//! `wq usage`: who has used how much.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::connection::Connection;
use super::error::Error;
use super::past::{self, Format, PeriodArgs};
use super::{input, output};
use crate::base::text;
use crate::usage::{Grouping, history_file};
use crate::view::{AskedPeriod, Sums, UsageReport};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    period: PeriodArgs,
    /// What to sum by, such as queue,user
    #[arg(long, value_name = "KEYS", value_enum, value_delimiter = ',', ignore_case = true, default_value = "queue")]
    by: Vec<Grouping>,
    /// Read the runs from this CSV, as wq history writes it, and make no connection. The period is then the whole file, in UTC
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
}

pub async fn run(connection: &Connection, args: Args) -> Result<(), Error> {
    let (period, by) = (AskedPeriod::from(args.period), args.by);
    let report = match &args.history {
        Some(path) => {
            let now = Timestamp::now().as_second();
            let edges = period.edges(&TimeZone::UTC, now).map_err(Error::Message)?;
            UsageReport::of_file(&input::read_text(path, history_file::MOST_MEBIBYTES)?, edges, &by, now)
                .map_err(|problem| input::fault(path, problem))?
        }
        None => connection.inquiry().await?.usage(period, by, None).await?,
    };
    match args.output {
        Format::Text => past::print_text(lines(&report), &report.span, report.missing.as_deref()),
        Format::Json => Ok(output::print(&output::json(&report))?),
        Format::Csv => past::print_csv(&report.csv(), &report.span, report.missing.as_deref()),
    }
}

fn lines(report: &UsageReport) -> Vec<String> {
    let mut lines = vec![report.span.heading(), String::new()];
    if report.rows.is_empty() {
        lines.push(past::NO_RUNS.to_owned());
        return lines;
    }
    // A column has as many places as its smallest figure needs.
    let column = |hours: fn(&Sums) -> f64| {
        let places = report.rows.iter().map(|row| text::places(hours(&row.sums))).max().unwrap_or_default();
        move |sums: &Sums| format!("{:.places$}", hours(sums))
    };
    let (gpu_hours, cpu_hours) = (column(|sums| sums.gpu_hours), column(|sums| sums.cpu_hours));
    let row = |keys: Vec<String>, sums: &Sums| {
        let cost = sums.cost.map(|cost| format!("{cost:.2}")).unwrap_or_default();
        [keys, vec![gpu_hours(sums), cpu_hours(sums), sums.runs.to_string(), cost]].concat()
    };
    let rows = report.rows.iter().map(|own| row(own.values(&report.by).map(str::to_owned).collect(), &own.sums));
    let labels = std::iter::once("(total)").chain(std::iter::repeat(" ")).take(report.by.len());
    let total = (report.rows.len() > 1).then(|| row(labels.map(str::to_owned).collect(), &report.total));
    lines.extend(past::table(
        &report.header(["gpu-hours", "cpu-hours", "runs", "cost"]),
        rows.chain(total),
        report.by.len(),
    ));
    lines
}
