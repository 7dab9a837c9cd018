//! Runs as CSV: written for spreadsheets, and read as spreadsheets and people save them.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde::de::value::{Error, StrDeserializer};

use super::run::{Outcome, Run};
use crate::base::{Quantity, calendar, text};

pub const COLUMNS: [&str; 15] = [
    "submitted",
    "started",
    "ended",
    "queue",
    "gpu",
    "namespace",
    "kind",
    "name",
    "user",
    "priority",
    "flavor",
    "cpu",
    "memory",
    "pods",
    "outcome",
];
/// The first so many.
const REQUIRED: usize = 5;
pub const MOST_MEBIBYTES: u64 = 2048;
const MOST_RUNS: usize = 5_000_000;
const DELIMITERS: [u8; 3] = *b",;\t";
const SPREADSHEET_TIMES: [&str; 4] = ["%F %H:%M", "%F %H:%M:%S", "%F %I:%M %p", "%F %I:%M:%S %p"];
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// In the order of [`COLUMNS`], with text not yet made safe.
pub fn cells(run: &Run) -> [Cell<'_>; COLUMNS.len()] {
    let time =
        |second: Option<i64>| Cell::Value(second.map(|own| calendar::timestamp(own).to_string()).unwrap_or_default());
    let value = |value: &dyn std::fmt::Display| Cell::Value(value.to_string());
    [
        time(Some(run.submitted)),
        time(Some(run.started)),
        time(run.ended),
        Cell::Text(&run.queue),
        value(&run.gpu),
        Cell::Text(&run.namespace),
        Cell::Text(&run.kind),
        Cell::Text(&run.name),
        Cell::Text(&run.user),
        value(&run.priority),
        Cell::Text(&run.flavor),
        value(&run.cpu),
        value(&run.memory),
        value(&run.pods),
        Cell::Value(format!("{:?}", run.outcome)),
    ]
}

pub enum Cell<'a> {
    /// Someone's own words, which must never be taken for a formula.
    Text(&'a str),
    Value(String),
}

pub fn write<'a, R: IntoIterator<Item = Cell<'a>>>(header: &[&str], rows: impl Iterator<Item = R>) -> String {
    let safe = |cell: Cell<'_>| match cell {
        Cell::Text(words) if is_formula(words) => format!("'{}", text::name(words)),
        Cell::Text(words) => text::name(words),
        Cell::Value(value) => value,
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    // Writing to memory cannot fail.
    let _ = writer.write_record(header);
    for row in rows {
        let _ = writer.write_record(row.into_iter().map(safe));
    }
    writer.into_inner().ok().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default()
}

/// Also behind apostrophes, so that taking one off when reading gives back what was written.
fn is_formula(words: &str) -> bool {
    words.trim_start_matches(['\'', ' ']).starts_with(FORMULA_STARTS)
}

/// Hands over each run. The error names the row and the cause.
pub fn read(file: &str, mut take: impl FnMut(Run)) -> Result<(), String> {
    let (delimiter, header_start, places) = header(file)?;
    let mut reader = reader(file, delimiter);
    let mut record = StringRecord::new();
    let mut runs = 0;
    let (mut row, mut counted) = (1, 0);
    while reader.read_record(&mut record).map_err(|error| text::causes(&error))? {
        // The reader's own count of lines is off after an empty row, and with Windows line ends.
        let before = record.position().and_then(|at| usize::try_from(at.byte()).ok()).unwrap_or(counted);
        let start = file.len() - file.get(before..).unwrap_or_default().trim_start_matches(['\r', '\n']).len();
        row += line_ends(file.get(counted..start).unwrap_or_default());
        counted = start;
        if start <= header_start || record.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        // The reader takes the rest of the file into such a cell, and says nothing.
        let is_last = usize::try_from(reader.position().byte()).is_ok_and(|end| end >= file.len());
        let has_line_end = || record.iter().next_back().is_some_and(|cell| cell.trim().contains(['\r', '\n']));
        if is_last && has_line_end() && !file.trim_end().ends_with('"') {
            return Err(format!("row {row}: a quote is not closed; close it, or remove it"));
        }
        let cells = Row { record: &record, places: &places, has_decimal_comma: delimiter != b',' };
        // Files that were joined each bring their header.
        if cells.is_header() {
            continue;
        }
        runs += 1;
        if runs > MOST_RUNS {
            return Err(format!("row {row}: it has more than the limit of {MOST_RUNS} runs; split it"));
        }
        take(cells.run().map_err(|problem| format!("row {row}: {problem}"))?);
    }
    Ok(())
}

fn line_ends(text: &str) -> usize {
    let bytes = text.as_bytes();
    let ends_line =
        |place: &usize| bytes[*place] == b'\n' || bytes[*place] == b'\r' && bytes.get(place + 1) != Some(&b'\n');
    (0..bytes.len()).filter(ends_line).count()
}

fn reader(file: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(file.as_bytes())
}

/// Where each of [`COLUMNS`] is, and how many the file has.
struct Places {
    columns: [Option<usize>; COLUMNS.len()],
    width: usize,
}

/// The delimiter, the byte at which the header starts, and what it says.
fn header(file: &str) -> Result<(u8, usize, Places), String> {
    // Excel may say what the delimiter is on a line of its own.
    let is_filler = |line: &&str| {
        line.trim_matches([' ', ',', ';', '\t', '"', '\r', '\n']).is_empty()
            || line.trim_start_matches('"').starts_with("sep=")
    };
    let start: usize = file.split_inclusive(['\r', '\n']).take_while(is_filler).map(str::len).sum();
    let names = |delimiter: u8| -> Vec<String> {
        let first = reader(&file[start..], delimiter).into_records().next().and_then(Result::ok).unwrap_or_default();
        first.iter().map(|name| name.trim().trim_matches('"').to_lowercase()).collect()
    };
    let known = |names: &[String]| names.iter().filter(|name| COLUMNS.contains(&name.as_str())).count();
    let candidates = DELIMITERS.into_iter().rev().map(|delimiter| (delimiter, names(delimiter)));
    let (delimiter, names) = candidates.max_by_key(|(_, names)| known(names)).unwrap_or_default();
    let row = 1 + line_ends(&file[..start]);
    let needed = text::list(&COLUMNS[..REQUIRED]);
    let columns = COLUMNS.map(|column| names.iter().position(|name| name == column));
    if known(&names) == 0 {
        return Err(format!("row {row}: it does not name the columns; start the file with a row that has {needed}"));
    }
    for (index, column) in COLUMNS.into_iter().enumerate() {
        if names.iter().filter(|name| *name == column).count() > 1 {
            return Err(format!("row {row}: there are two columns named {column}; remove one"));
        }
        if index < REQUIRED && columns[index].is_none() {
            let unknown = names.iter().map(String::as_str).filter(|name| !COLUMNS.contains(name));
            let fix = match text::nearest(column, unknown) {
                Some(near) => format!("if {} is meant, rename it", text::quoted(near)),
                None => format!("a file needs {needed}"),
            };
            return Err(format!("row {row}: there is no column {column}; {fix}"));
        }
    }
    Ok((delimiter, start, Places { columns, width: names.len() }))
}

struct Row<'a> {
    record: &'a StringRecord,
    places: &'a Places,
    has_decimal_comma: bool,
}

impl Row<'_> {
    fn is_header(&self) -> bool {
        COLUMNS[..REQUIRED].iter().all(|name| self.cell(name).trim_start_matches('\u{feff}').eq_ignore_ascii_case(name))
    }

    fn run(&self) -> Result<Run, String> {
        let (cells, width) = (self.record.len(), self.places.width);
        let lacks_required = self.places.columns[..REQUIRED].iter().any(|place| *place >= Some(cells));
        if lacks_required || self.record.iter().skip(width).any(|cell| !cell.trim().is_empty()) {
            return Err(format!(
                "it has {}, and the header has {width}; check its delimiters and quotes",
                text::count(cells, "cell")
            ));
        }
        let required = |column: &str| format!("{column} is empty; fill it in, or remove the row");
        let whole = |text: &str| text.parse().ok();
        let run = Run {
            submitted: self.time("submitted")?.ok_or_else(|| required("submitted"))?,
            started: self.time("started")?.ok_or_else(|| required("started"))?,
            ended: self.time("ended")?,
            queue: Some(self.text("queue")).filter(|name| !name.is_empty()).ok_or_else(|| required("queue"))?,
            gpu: self.amount("gpu")?.ok_or("gpu is empty; write 0 for none")?.as_f64(),
            namespace: self.text("namespace"),
            kind: self.text("kind"),
            name: self.text("name"),
            user: self.text("user"),
            priority: self.parsed("priority", whole, "a whole number")?.unwrap_or_default(),
            flavor: self.text("flavor"),
            cpu: self.amount("cpu")?.unwrap_or_default().as_f64(),
            memory: self.amount("memory")?.unwrap_or_default().floor(),
            pods: self.amount("pods")?.map_or(1, Quantity::floor),
            outcome: self.outcome(),
            ..Run::default()
        };
        if run.ended.is_some_and(|ended| ended < run.started) {
            let [ended, started] = ["ended", "started"].map(|column| text::quoted(self.cell(column)));
            return Err(format!("ended is {ended}, before started, which is {started}; correct one of the two"));
        }
        Ok(run)
    }

    fn cell(&self, column: &str) -> &str {
        let place = COLUMNS.iter().position(|own| *own == column).and_then(|index| self.places.columns[index]);
        let cell = place.and_then(|place| self.record.get(place)).unwrap_or_default().trim();
        // The reader takes quotes off only if no space stands before them.
        cell.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(cell)
    }

    /// Other schedulers have other words for it, so one that is not ours is no error.
    fn outcome(&self) -> Outcome {
        Outcome::deserialize(StrDeserializer::<Error>::new(self.cell("outcome"))).unwrap_or_default()
    }

    fn text(&self, column: &str) -> String {
        let cell = self.cell(column);
        cell.strip_prefix('\'').filter(|words| is_formula(words)).unwrap_or(cell).to_owned()
    }

    fn parsed<T>(&self, column: &str, parse: impl Fn(&str) -> Option<T>, form: &str) -> Result<Option<T>, String> {
        match self.cell(column) {
            "" => Ok(None),
            cell => parse(cell).map(Some).ok_or_else(|| format!("{column} is {}; write {form}", text::quoted(cell))),
        }
    }

    fn time(&self, column: &str) -> Result<Option<i64>, String> {
        let is_year_last = self.cell(column).find(['/', '.', '-']).is_some_and(|place| (1..=2).contains(&place));
        let as_in_spreadsheet = |cell: &str| {
            if is_year_last {
                return None;
            }
            let cell = cell.replace('/', "-");
            let time = SPREADSHEET_TIMES.iter().find_map(|format| DateTime::strptime(format, &cell).ok());
            time.map(|time| calendar::moment(time, &TimeZone::UTC))
        };
        let parse = |cell: &str| {
            let cell = cell.trim_end_matches(" UTC");
            calendar::parse_moment(cell, &TimeZone::UTC).or_else(|| as_in_spreadsheet(cell))
        };
        let form = if is_year_last {
            "the year first, as in 2027-03-01 09:00:00, since the order of its day and month is ambiguous"
        } else {
            "a time such as 2027-03-01T09:00:00Z"
        };
        self.parsed(column, parse, form)
    }

    fn amount(&self, column: &str) -> Result<Option<Quantity>, String> {
        let parse = |cell: &str| {
            let cell = if self.has_decimal_comma { cell.replacen(',', ".", 1).into() } else { Cow::from(cell) };
            cell.parse().ok()
        };
        self.parsed(column, parse, "a number that is not negative, such as 2, 0.5 or 16Gi")
    }
}
