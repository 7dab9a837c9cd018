//! Files and arguments that users give.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use jiff::tz::TimeZone;

use super::error::Error;
use crate::base::{calendar, names, text, yaml};

/// A file's name for messages.
pub fn name_of(path: &Path) -> String {
    if is_stdin(path) { "<stdin>".to_owned() } else { text::plain(&path.to_string_lossy(), 500) }
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn fault(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::File { file: name_of(path), problem: problem.to_string() }
}

pub fn read_text(path: &Path, most_mebibytes: u64) -> Result<String, Error> {
    let limit = most_mebibytes << 20;
    let read = || -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        if is_stdin(path) {
            io::stdin().take(limit + 1).read_to_end(&mut bytes)?;
        } else if std::fs::metadata(path)?.len() > limit {
            return Ok(None);
        } else {
            File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
        }
        Ok((bytes.len() as u64 <= limit).then_some(bytes))
    };
    let bytes = read().map_err(|error| fault(path, error))?;
    let bytes = bytes
        .ok_or_else(|| fault(path, format_args!("it is larger than the limit of {most_mebibytes} MiB; split it")))?;
    yaml::decode(&bytes).map_err(|error| fault(path, error))
}

pub fn dns_label(text: &str) -> Result<String, &'static str> {
    if names::is_dns_label(text) { Ok(text.to_owned()) } else { Err(names::DNS_LABEL_RULE) }
}

/// It stays text, since its time zone is not known yet.
pub fn moment(text: &str) -> Result<String, &'static str> {
    let parsed = calendar::parse_moment(text, &TimeZone::UTC);
    parsed.map(|_| text.to_owned()).ok_or("write a date such as 2027-03-01, or a time such as 2027-03-01T09:00:00Z")
}
