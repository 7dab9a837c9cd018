//! The record's ConfigMaps: their names, and what is in them. Every later release must read these.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::civil::Date;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::run::Run;
use super::totals::{Amounts, SECONDS_KEPT, Totals};
use crate::base::versioned::{self, DecodeError};
use crate::facts::meter::Meters;

const FORMAT: u64 = 1;
pub const LEDGER: &str = "workload-queueing-record";
const TOTALS_PREFIX: &str = "workload-queueing-record-day-";
const RUNS_PREFIX: &str = "workload-queueing-record-runs-";
/// Each has this label.
pub const LABEL: &str = "platform.astropulse.io/record";
/// An annotation with the [`Contents`] of a day or a part.
pub const CONTENTS: &str = "platform.astropulse.io/contents";
/// On the lease, which is written anyway: until when, in Unix seconds, there was nothing to add to the ledger.
pub const RECORDED_UNTIL: &str = "platform.astropulse.io/recorded-until";
pub const FILE: &str = "record.json.gz";
/// Beside the ledger's: its [`Summary`].
pub const SUMMARY_FILE: &str = "summary.json.gz";
/// What was in place of [`FILE`] when that could not be read.
pub const DAMAGED_FILE: &str = "damaged";
const RUNS_IN_PART: u64 = 2000;

/// What every copy of the operator needs of the ledger.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub settled: i64,
    pub meters: Meters,
}

/// A day's totals, or a part of the single runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filed<T> {
    /// The number after that of the last run in it.
    pub through: u64,
    pub rows: T,
}

/// What can be told of a file without reading it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contents {
    pub through: u64,
    pub bytes: usize,
    /// From the first start to the last end.
    pub covers: Range<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum File {
    Day(Date),
    Part(u64),
}

impl File {
    pub fn name(self) -> String {
        match self {
            Self::Day(date) => format!("{TOTALS_PREFIX}{date}"),
            Self::Part(index) => format!("{RUNS_PREFIX}{index:06}"),
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let part = || Some(Self::Part(name.strip_prefix(RUNS_PREFIX)?.parse().ok()?));
        name.strip_prefix(TOTALS_PREFIX).and_then(|date| date.parse().ok()).map(Self::Day).or_else(part)
    }
}

pub fn encode(record: &impl Serialize) -> Vec<u8> {
    versioned::encode(FORMAT, record)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, DecodeError> {
    versioned::decode(FORMAT, bytes)
}

type Numbered<'a> = (u64, &'a Run);

/// The journal's runs by the part that each belongs in.
pub fn by_part(ledger: &Ledger) -> BTreeMap<u64, Vec<Numbered<'_>>> {
    let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (number, run) in ledger.unfiled() {
        parts.entry(number / RUNS_IN_PART).or_default().push((number, run));
    }
    parts
}

/// What the journal's runs add to each day that is still kept.
pub fn by_day(ledger: &Ledger) -> BTreeMap<Date, Vec<(Numbered<'_>, Amounts)>> {
    let zone = ledger.meters.zone();
    let kept = ledger.until - SECONDS_KEPT..i64::MAX;
    let mut days: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (number, run) in ledger.unfiled() {
        let Some(part) = run.within(&kept, ledger.until) else { continue };
        for (date, amounts) in Amounts::by_day(run, part, &zone) {
            days.entry(date).or_default().push(((number, run), amounts));
        }
    }
    days
}

impl Filed<Totals> {
    pub fn add(&mut self, additions: &[(Numbered<'_>, Amounts)]) {
        for &((number, run), amounts) in additions {
            if number >= self.through {
                self.rows.add(run, amounts);
                self.through = number + 1;
            }
        }
    }
}

impl Filed<Vec<Run>> {
    pub fn add(&mut self, additions: &[Numbered<'_>]) {
        for &(number, run) in additions {
            if number >= self.through {
                self.rows.push(run.clone());
                self.through = number + 1;
            }
        }
    }

    /// Without those that a ledger still has in its journal, or has yet to end.
    pub fn before(mut self, ledger: &Ledger) -> Vec<Run> {
        let later = usize::try_from(self.through.saturating_sub(ledger.first)).unwrap_or(usize::MAX);
        self.rows.truncate(self.rows.len().saturating_sub(later));
        self.rows
    }

    pub fn covers(&self) -> Range<i64> {
        let first = self.rows.iter().map(|run| run.started).min().unwrap_or_default();
        first..self.rows.iter().filter_map(|run| run.ended).max().unwrap_or(first)
    }
}

/// The files that are too old, or beyond the size that single runs may take. The newest part always stays.
pub fn expired(index: &BTreeMap<File, Contents>, most_bytes: usize, now: i64) -> Vec<File> {
    let oldest = now - SECONDS_KEPT;
    let mut bytes = 0;
    let is_expired = |(file, contents): &(&File, &Contents)| match file {
        File::Day(_) => contents.covers.end < oldest,
        File::Part(_) => {
            let is_newest = bytes == 0;
            bytes += contents.bytes;
            !is_newest && (bytes > most_bytes || contents.covers.end < oldest)
        }
    };
    index.iter().rev().filter(is_expired).map(|(file, _)| *file).collect()
}

fn parts(index: &BTreeMap<File, Contents>) -> impl DoubleEndedIterator<Item = (u64, &Range<i64>)> {
    index.iter().filter_map(|(file, own)| if let File::Part(part) = file { Some((*part, &own.covers)) } else { None })
}

pub fn days(index: &BTreeMap<File, Contents>) -> impl Iterator<Item = Date> {
    index.keys().filter_map(|file| if let File::Day(date) = file { Some(*date) } else { None })
}

/// In place of one that is damaged or gone, with what its files tell of it.
pub fn ledger_after_loss(index: &BTreeMap<File, Contents>, now: i64) -> Ledger {
    let mut ledger = Ledger::begin(now);
    ledger.settled = now;
    ledger.meters.at = now;
    ledger.days = days(index).collect();
    ledger.first = index.values().map(|own| own.through).max().unwrap_or_default();
    ledger.lost_since = Some(parts(index).map(|(_, covers)| covers.end).max().unwrap_or_default().min(now));
    if let Some((oldest @ 1.., covers)) = parts(index).next() {
        ledger.first_part = oldest;
        ledger.runs_since = covers.end.min(now);
    }
    ledger
}

/// The times of the parts that should be there and are not, as far as their neighbours tell.
pub fn missing_parts(ledger: &Ledger, index: &BTreeMap<File, Contents>) -> Vec<Range<i64>> {
    let mut missing = Vec::new();
    let (mut expected, mut since) = (ledger.first_part, ledger.runs_since);
    let end = (ledger.first.div_ceil(RUNS_IN_PART), &(ledger.until..ledger.until));
    for (part, covers) in parts(index).filter(|(part, _)| (ledger.first_part..end.0).contains(part)).chain([end]) {
        if part > expected {
            missing.push(since..covers.end);
        }
        (expected, since) = (part + 1, covers.start);
    }
    missing
}

pub fn last_parts(ledger: &Ledger, count: u64) -> Range<u64> {
    let end = ledger.first.div_ceil(RUNS_IN_PART);
    end.saturating_sub(count).max(ledger.first_part)..end
}

/// Whether earlier runs belong in the part that these are for.
pub fn continues_part(additions: &[Numbered<'_>]) -> bool {
    additions.first().is_some_and(|(number, _)| number % RUNS_IN_PART > 0)
}

pub fn contents(annotations: &BTreeMap<String, String>) -> Option<Contents> {
    serde_json::from_str(annotations.get(CONTENTS)?).ok()
}

/// Once the whole journal is in the files, and before the expired ones are deleted.
pub fn note_filed(ledger: &mut Ledger, expired: &[File], index: &BTreeMap<File, Contents>) {
    ledger.first = ledger.next_number();
    ledger.journal = Vec::new();
    for (file, contents) in index.iter().filter(|(file, _)| expired.contains(file)) {
        match file {
            File::Day(date) => {
                ledger.days.remove(date);
            }
            File::Part(part) => {
                ledger.runs_since = ledger.runs_since.max(contents.covers.end.min(ledger.until) + 1);
                ledger.first_part = ledger.first_part.max(part + 1);
            }
        }
    }
}
