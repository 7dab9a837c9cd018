//! What `wq usage` and `wq history` share: the period, the table, and saying what it lacks.

use comfy_table::{CellAlignment, Table};

use super::error::Error;
use super::output::{self, HEADING, paint};
use crate::base::text;
use crate::view::{AskedPeriod, Span};

pub const NO_RUNS: &str = "No work has held quota in that time.";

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

pub fn print_text(mut lines: Vec<String>, span: &Span, missing: Option<&str>) -> Result<(), Error> {
    lines.extend(span.caveats(missing).iter().flat_map(|caveat| output::note(caveat)));
    Ok(output::print_lines(&lines)?)
}

/// The caveats go to standard error, so that they are seen and the file stays plain.
pub fn print_csv(csv: &str, span: &Span, missing: Option<&str>) -> Result<(), Error> {
    output::tell_notes(&span.caveats(missing))?;
    Ok(output::print(csv)?)
}
