//! Writing to the terminal. Colour is dropped for pipes and for `NO_COLOR`.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::view::words::Tone;

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const HEADING: Style = Style::new().bold();

pub const WIDTH: usize = 80;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => GOOD,
        Tone::Doubtful => DOUBTFUL,
        Tone::Bad => BAD,
        Tone::Plain => Style::new(),
    }
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> io::Result<()> {
    print_frame("", text).map(drop)
}

/// On standard error, beside a report.
pub fn tell(line: &str) -> io::Result<()> {
    writeln!(io::stderr(), "{line}")
}

pub fn tell_notes(notes: &[String]) -> io::Result<()> {
    notes.iter().try_for_each(|note| tell(&format!("note: {note}")))
}

/// As [`tell`], for lines with colour.
pub fn tell_painted(lines: &[String]) -> io::Result<()> {
    lines.iter().try_for_each(|line| writeln!(anstream::stderr(), "{line}"))
}

/// Writes `control` as it is, then the text. Returns whether anyone still reads.
pub fn print_frame(control: &str, text: &str) -> io::Result<bool> {
    match io::stdout().write_all(control.as_bytes()).and_then(|()| anstream::stdout().write_all(text.as_bytes())) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true),
    }
}

pub fn wrap(paragraph: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split(' ') {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

/// With a blank line between those that are not empty.
pub fn sections(all: impl IntoIterator<Item = Vec<String>>) -> Vec<String> {
    all.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join(&String::new())
}

/// A paragraph after the report.
pub fn note(text: &str) -> Vec<String> {
    std::iter::once(String::new()).chain(wrap(&format!("Note: {text}"))).collect()
}

/// A report, and what it leaves out.
pub fn page(lines: &[String], missing: Option<&str>) -> String {
    [lines, &missing.map(note).unwrap_or_default()].concat().join("\n") + "\n"
}

pub fn print_lines(lines: &[String]) -> io::Result<()> {
    print(&(lines.join("\n") + "\n"))
}

/// JSON may hold direction marks and C1 controls raw, and a terminal would obey them.
pub fn json(value: &impl Serialize) -> String {
    let mut written = String::new();
    for c in serde_json::to_string_pretty(value).unwrap_or_default().chars() {
        if c < '\x7f' || c.escape_debug().len() == 1 {
            written.push(c);
        } else {
            written.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    written + "\n"
}
