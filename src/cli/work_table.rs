//! Work as a table: one line for each piece, and no cell that is empty or has a space in it.

use terminal_size::{Width, terminal_size_of};

use super::output::{self, HEADING, paint};
use crate::base::text;
use crate::view::{WorkRow, WorkState, words};

const HEADINGS: [&str; 11] =
    ["NAMESPACE", "NAME", "QUEUE", "USER", "GPU", "PRIO", "STATE", "TIME", "#", "REASON", "START"];
const NAMESPACE: usize = 0;
const NAME: usize = 1;
const QUEUE: usize = 2;
const USER: usize = 3;
const GPU: usize = 4;
const STATE: usize = 6;
/// It is shown only if some row has one.
const START: usize = 10;
/// The columns that are cut to make room, the widest first, and how far.
const CUTS: [(usize, usize); 5] = [(NAMESPACE, 9), (NAME, 12), (QUEUE, 5), (USER, 4), (GPU, 4)];

type Cells = [String; HEADINGS.len()];

pub fn lines(work: &[WorkRow], has_namespaces: bool, now: i64) -> Vec<String> {
    if work.is_empty() {
        return vec!["There is no work to show.".to_owned()];
    }
    let rows: Vec<_> = work.iter().map(|row| cells(row, now)).collect();
    // A program that reads the table needs whole cells.
    let room = terminal_size_of(std::io::stdout()).map_or(usize::MAX, |(Width(columns), _)| columns.into());
    let widths = widths(&rows, has_namespaces, room);
    let line = |cells: &Cells, state: Option<WorkState>| {
        let shown = cells.iter().zip(widths).enumerate().filter(|(_, (_, width))| *width > 0);
        let padded = shown.map(|(column, (cell, width))| match (format!("{:width$}", cut(cell, width)), state) {
            (cell, Some(state)) if column == STATE => paint(output::style(words::verdict::of_state(state)), cell),
            (cell, _) => cell,
        });
        padded.collect::<Vec<_>>().join(" ").trim_end().to_owned()
    };
    let heading = paint(HEADING, line(&HEADINGS.map(str::to_owned), None));
    std::iter::once(heading).chain(rows.iter().zip(work).map(|(cells, row)| line(cells, Some(row.state)))).collect()
}

fn cells(row: &WorkRow, now: i64) -> Cells {
    let work = &row.why.work;
    let flavor = row.flavor.as_ref().map(|flavor| format!(":{flavor}")).unwrap_or_default();
    let cells = [
        Some(work.namespace.clone()),
        Some(format!("{}/{}", work.kind.to_lowercase(), work.name)),
        row.queue.clone(),
        row.short_user().map(str::to_owned),
        row.gpu.map(|count| format!("{count}{flavor}")),
        row.priority.map(|priority| priority.to_string()),
        Some(format!("{:?}", row.state)),
        row.seconds_in_state(now).map(text::seconds),
        row.why.place.map(|place| place.to_string()),
        Some(row.why.reason.to_string()),
        row.why.estimated_start.as_ref().and_then(|start| words::start::cell(start, now)),
    ];
    cells.map(|cell| {
        cell.filter(|cell| !cell.is_empty()).map_or_else(|| "-".to_owned(), |cell| text::name(&cell).replace(' ', "_"))
    })
}

fn widths(rows: &[Cells], has_namespaces: bool, room: usize) -> [usize; HEADINGS.len()] {
    let widest = |column: usize| rows.iter().map(|cells| cells[column].chars().count()).max().unwrap_or_default();
    let mut widths = std::array::from_fn(|column| widest(column).max(HEADINGS[column].len()));
    if !has_namespaces {
        widths[NAMESPACE] = 0;
    }
    if rows.iter().all(|cells| cells[START] == "-") {
        widths[START] = 0;
    }
    while widths.iter().filter(|width| **width > 0).map(|width| width + 1).sum::<usize>() - 1 > room {
        let cuts = CUTS.iter().filter(|(column, least)| widths[*column] > *least);
        let Some((column, _)) = cuts.max_by_key(|(column, least)| widths[*column] - least) else { break };
        widths[*column] -= 1;
    }
    widths
}

/// Names that are alike differ at their end, so the middle goes.
fn cut(cell: &str, width: usize) -> String {
    let length = cell.chars().count();
    if length <= width {
        return cell.to_owned();
    }
    let tail = (width - 1) / 3;
    cell.chars().take(width - 1 - tail).chain(['~']).chain(cell.chars().skip(length - tail)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_cells_are_cut_to_fit_a_terminal_and_stay_whole_in_a_pipe() {
        let (long, name) = ("x".repeat(60), format!("job/{}-7", "n".repeat(50)));
        let row = [
            &long,
            &name,
            &long,
            &long,
            "128:h100-spot",
            "1000",
            "Waiting",
            "23h59m",
            "999",
            "PriorityClassNotFound",
            "-",
        ]
        .map(str::to_owned);
        let [fitted, piped] = [80, usize::MAX].map(|room| widths(std::slice::from_ref(&row), false, room));
        assert_eq!(fitted.iter().sum::<usize>() + 8, 80);
        assert!(cut(&name, fitted[NAME]).starts_with("job/n") && cut(&name, fitted[NAME]).ends_with("n-7"));
        assert!(row.iter().zip(piped).take(START).skip(NAME).all(|(cell, width)| cut(cell, width) == *cell));
    }
}
