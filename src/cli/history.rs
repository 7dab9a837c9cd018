//! `wq history`: the single runs.

use super::connection::Connection;
use super::error::Error;
use super::output;
use super::past::{self, Format, PeriodArgs};
use crate::base::{calendar, text};
use crate::usage::history_file;
use crate::view::{HistoryReport, short_user};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    period: PeriodArgs,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
}

pub async fn run(connection: &Connection, args: Args) -> Result<(), Error> {
    let report = connection.inquiry().await?.history(args.period.into(), None).await?;
    match args.output {
        Format::Text => past::print_text(lines(&report), &report.span, report.missing.as_deref()),
        Format::Json => Ok(output::print(&output::json(&report))?),
        Format::Csv => {
            let csv =
                history_file::write(&history_file::COLUMNS, report.runs.iter().map(|run| history_file::cells(&run.0)));
            past::print_csv(&csv, &report.span, report.missing.as_deref())
        }
    }
}

fn lines(HistoryReport { span, runs, .. }: &HistoryReport) -> Vec<String> {
    let mut lines = vec![span.heading(), String::new()];
    if runs.is_empty() {
        lines.push(past::NO_RUNS.to_owned());
        return lines;
    }
    let zone = calendar::zone(&span.time_zone);
    let rows = runs.iter().map(|row| {
        let run = &row.0;
        vec![
            zone.to_datetime(calendar::timestamp(run.started)).to_string(),
            run.namespace.clone(),
            format!("{}/{}", run.kind.to_lowercase(), run.name),
            run.queue.clone(),
            short_user(&run.user).to_owned(),
            format!("{:?}", run.outcome),
            run.gpu.to_string(),
            text::seconds(row.seconds(span)),
        ]
    });
    lines.extend(past::table(&["started", "namespace", "name", "queue", "user", "outcome", "gpu", "time"], rows, 6));
    lines
}
