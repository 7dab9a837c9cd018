//! Answers a question about past use, one file at a time, for the CLI and for the operator alike.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use futures::{StreamExt, TryStreamExt, stream};
use k8s_openapi::api::coordination::v1::Lease;
use kube::{Api, Client, ResourceExt};

use super::shelf::{Found, Shelf};
use crate::api;
use crate::base::versioned::DecodeError;
use crate::base::{calendar, text};
use crate::cluster::request::{CallError, call};
use crate::usage::stored::{self, Contents, File, Filed};
use crate::usage::{GapReason, Ledger, Run, Tally, Totals};
use crate::view::{Coverage, HistoryReport, Only, PastQuestion, PastReport, UsageReport};

/// The lease says how far the record is every few seconds. After this long, nobody is keeping it.
const SILENCE: i64 = 20;
const CONCURRENCY: usize = 8;
const ATTEMPTS: usize = 4;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error(
        "there is no record of runs in namespace {0}; the operator begins one once Kueue is installed. If it ran elsewhere, name that namespace with -n"
    )]
    Missing(String),
    #[error("cannot read the record of runs; use the wq of the operator's release")]
    Newer(#[source] DecodeError),
    #[error("the record changed each time it was read; try again")]
    Moving,
    #[error("{0}")]
    Question(String),
}

/// With `only_namespace`, the reader sees only that one's runs. A history of more than `most_runs` is an error.
pub async fn answer(
    client: &Client,
    namespace: &str,
    question: &PastQuestion,
    only_namespace: Option<&str>,
    most_runs: usize,
    now: i64,
) -> Result<PastReport, ReadError> {
    for _ in 1..ATTEMPTS {
        match Reading::open(client, namespace, question, now).await?.answer(question, only_namespace, most_runs).await {
            Err(ReadError::Moving) => {}
            answer => return answer,
        }
    }
    Err(ReadError::Moving)
}

struct Reading {
    shelf: Shelf,
    ledger: Ledger,
    index: BTreeMap<File, Contents>,
    coverage: Coverage,
    now: i64,
    /// Until when open runs count.
    watched_until: i64,
}

impl Reading {
    async fn open(client: &Client, namespace: &str, question: &PastQuestion, now: i64) -> Result<Self, ReadError> {
        let shelf = Shelf::new(client, namespace);
        let head = shelf.read::<Ledger>(stored::LEDGER).await?;
        let index = shelf.index().await?;
        let lease =
            call("read the lease", Api::<Lease>::namespaced(client.clone(), namespace).get_opt(api::NAME)).await?;
        let ledger = match head.map(|head| head.contents) {
            Some(Ok(ledger)) => ledger,
            Some(Err(newer @ DecodeError::Newer { .. })) => return Err(ReadError::Newer(newer)),
            None if index.is_empty() => return Err(ReadError::Missing(text::name(namespace))),
            _ => stored::ledger_after_loss(&index, now),
        };
        let zone = ledger.meters.zone();
        let mut coverage =
            Coverage::new(question.period.resolve(&zone, now).map_err(ReadError::Question)?, zone, ledger.since);

        let quiet_until = lease.and_then(|lease| lease.annotations().get(stored::RECORDED_UNTIL)?.parse().ok());
        let recorded_until = ledger.until.max(quiet_until.unwrap_or_default());
        let watched_until = if now - recorded_until > SILENCE { recorded_until } else { now };
        for gap in &ledger.gaps {
            coverage.add_gap(gap, GapReason::NotWatched);
        }
        coverage.add_gap(&(watched_until..now), GapReason::NotWatched);
        if let Some(since) = ledger.lost_since {
            coverage.add_gap(&(since..ledger.since), GapReason::Damaged);
        }
        Ok(Self { shelf, ledger, index, coverage, now, watched_until })
    }

    async fn answer(
        self,
        question: &PastQuestion,
        only_namespace: Option<&str>,
        most_runs: usize,
    ) -> Result<PastReport, ReadError> {
        let Some(by) = &question.usage_by else {
            return self.history(question, only_namespace, most_runs).await.map(PastReport::History);
        };
        let mut tally = Tally::new(self.coverage.period.clone(), self.coverage.zone.clone(), by, only_namespace);
        if let Some(Only::Queue(name)) = &question.only {
            tally.only_queue = Some(name.clone());
        }
        self.usage(tally).await.map(PastReport::Usage)
    }

    async fn usage(mut self, mut tally: Tally) -> Result<UsageReport, ReadError> {
        let (whole_days, edges) = self.coverage.split(self.ledger.runs_since.max(self.ledger.zone_since), self.now);
        tally.period = self.coverage.period.clone();
        self.add_days(&whole_days, &mut tally).await?;
        let now = self.watched_until;
        self.each_ended(&edges, |run| {
            for edge in &edges {
                tally.add_run(&run, edge, now);
            }
            Ok(())
        })
        .await?;
        self.ledger.open_runs().for_each(|run| tally.add_run(run, &self.coverage.period, now));
        Ok(UsageReport::of(tally, self.coverage))
    }

    async fn add_days(&mut self, days: &Range<i64>, tally: &mut Tally) -> Result<(), ReadError> {
        let zone = &tally.zone.clone();
        let mut unfiled = stored::by_day(&self.ledger);
        let known = stored::days(&self.index).chain(self.ledger.days.iter().chain(unfiled.keys()).copied());
        let wanted: BTreeSet<_> = known.filter(|date| days.contains(&calendar::start_of(*date, zone))).collect();
        let source = &self.shelf;
        let mut reads = stream::iter(wanted)
            .map(|date| async move {
                Ok::<_, CallError>((date, source.read::<Filed<Totals>>(&File::Day(date).name()).await?))
            })
            .buffered(CONCURRENCY);
        while let Some((date, found)) = reads.try_next().await? {
            if found.as_ref().map_or(self.ledger.days.contains(&date), Found::is_damaged) {
                self.coverage
                    .add_gap(&(calendar::start_of(date, zone)..calendar::end_of(date, zone)), GapReason::Damaged);
            }
            let mut totals = found.and_then(|found| found.contents.ok()).unwrap_or_default();
            // It would have runs that this ledger still has open.
            if totals.through > self.ledger.next_number() {
                return Err(ReadError::Moving);
            }
            totals.add(&unfiled.remove(&date).unwrap_or_default());
            tally.add_day(date, &totals.rows);
        }
        Ok(())
    }

    /// At least those that touch one of the stretches.
    async fn each_ended(
        &mut self,
        stretches: &[Range<i64>],
        mut take: impl FnMut(Run) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let is_touched = |covers: &Range<i64>| {
            stretches.iter().any(|stretch| stretch.start <= covers.end && covers.start < stretch.end)
        };
        for covers in stored::missing_parts(&self.ledger, &self.index).iter().filter(|covers| is_touched(covers)) {
            self.coverage.add_gap(covers, GapReason::Damaged);
        }
        for (file, Contents { covers, .. }) in &self.index {
            if matches!(file, File::Part(_)) && is_touched(covers) {
                let found = self.shelf.read::<Filed<Vec<Run>>>(&file.name()).await?.ok_or(ReadError::Moving)?;
                if found.is_damaged() {
                    self.coverage.add_gap(covers, GapReason::Damaged);
                }
                found.contents.into_iter().flat_map(|part| part.before(&self.ledger)).try_for_each(&mut take)?;
            }
        }
        self.ledger.unfiled().try_for_each(|(_, run)| take(run.clone()))
    }

    async fn history(
        mut self,
        question: &PastQuestion,
        only_namespace: Option<&str>,
        most_runs: usize,
    ) -> Result<HistoryReport, ReadError> {
        let period = self.coverage.period.clone();
        let now = self.watched_until;
        let mut runs = Vec::new();
        let mut take = |run: Run| {
            let is_other_work = matches!(&question.only, Some(Only::Work(work)) if work.subject() != run.subject());
            if !is_other_work
                && run.within(&period, now).is_some()
                && only_namespace.is_none_or(|only| only == run.namespace)
            {
                runs.push(run);
            }
            if runs.len() > most_runs {
                return Err(ReadError::Question(format!(
                    "the operator answers with at most {most_runs} runs; ask for a shorter time with --since and --until"
                )));
            }
            Ok(())
        };
        self.each_ended(std::slice::from_ref(&period), &mut take).await?;
        self.ledger.open_runs().try_for_each(|run| take(Run::clone(run)))?;
        self.coverage.whole_since = self.coverage.whole_since.max(self.ledger.runs_since);
        Ok(HistoryReport::of(runs, self.coverage, only_namespace))
    }
}
