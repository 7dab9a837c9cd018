//! What one copy of the operator has seen and the ledger may not have yet.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::gap;
use super::run::{Outcome, Run};
use super::transition::{Holding, Moment, Transition};
use crate::base::json;

/// While the record cannot be written. Older ones are then given up, and leave a gap.
const MOST_ENDED: usize = 10_000;
const MOST_GAPS: usize = 100;

#[derive(Clone, Debug)]
pub struct Stretch {
    /// Digests of the Workload's uid, and of its reservation.
    pub(super) id: u64,
    pub(super) shape: u64,
    pub(super) started: i64,
    pub(super) end: Option<(i64, Outcome)>,
    body: Body,
}

/// Only the leader describes runs, and only those that are new, since that may take a request.
#[derive(Clone, Debug)]
enum Body {
    Seen(Box<Holding>),
    Described(Arc<Run>),
}

impl Stretch {
    pub fn undescribed(&self) -> Option<&Holding> {
        match &self.body {
            Body::Seen(holding) => Some(holding),
            Body::Described(_) => None,
        }
    }

    pub fn describe(&mut self, run: Arc<Run>) {
        self.body = Body::Described(run);
    }

    pub(super) fn run(&self) -> Option<&Arc<Run>> {
        match &self.body {
            Body::Seen(_) => None,
            Body::Described(run) => Some(run),
        }
    }

    pub(super) fn ended(&self) -> Option<i64> {
        self.end.map(|(second, _)| second)
    }
}

#[derive(Debug)]
pub struct Observer {
    pub(super) open: BTreeMap<u64, Stretch>,
    pub(super) ended: Vec<Stretch>,
    pub(super) gaps: Vec<Range<i64>>,
    blind_since: Option<i64>,
    /// For whoever takes them to clear.
    pub has_news: bool,
}

impl Default for Observer {
    fn default() -> Self {
        Self {
            open: BTreeMap::new(),
            ended: Vec::new(),
            gaps: Vec::new(),
            blind_since: Some(i64::MIN),
            has_news: false,
        }
    }
}

impl Observer {
    /// How far behind the API server a watch that works is taken to be, in seconds.
    pub const LAG: i64 = 2;

    pub fn is_watching(&self) -> bool {
        self.blind_since.is_none()
    }

    pub fn has_runs(&self) -> bool {
        !self.open.is_empty() || !self.ended.is_empty()
    }

    pub fn see(&mut self, transition: Transition) {
        match transition {
            Transition::Takes { holding, at } => {
                let Some(held) = &holding.workload.reservation else { return };
                let amounts = held.usage.iter().map(|(own, amount)| (&*own.flavor, &*own.resource, amount.nanos()));
                let shape = digest(
                    &serde_json::to_string(&(held.since, held.pods, amounts.collect::<Vec<_>>())).unwrap_or_default(),
                );
                let id = digest(&holding.workload.uid);
                let started = self.when(at).max(held.since);
                self.open.insert(id, Stretch { id, shape, started, end: None, body: Body::Seen(holding) });
            }
            Transition::GivesBack { uid, outcome, at } => {
                let Some(stretch) = self.open.remove(&digest(&uid)) else { return };
                self.ended.push(Stretch { end: Some((self.when(at).max(stretch.started), outcome)), ..stretch });
                if self.ended.len() > MOST_ENDED {
                    self.give_up_oldest(MOST_ENDED / 10);
                }
            }
            Transition::Watching { is_watching, at } => match (self.blind_since, is_watching) {
                (Some(since), true) => {
                    self.blind_since = None;
                    self.add_gap(since..at);
                }
                (None, false) => self.blind_since = Some(at - Self::LAG),
                _ => return,
            },
        }
        self.has_news = true;
    }

    /// What only a list shows is dated to when the watch broke off, so that no run is made longer than it was.
    fn when(&self, at: Moment) -> i64 {
        at.or(self.blind_since).unwrap_or(i64::MIN)
    }

    /// For when they do not fit the ledger.
    pub fn give_up_half(&mut self) {
        self.give_up_oldest(self.ended.len() / 2);
    }

    fn give_up_oldest(&mut self, count: usize) {
        self.ended.sort_by_key(Stretch::ended);
        let last = self.ended.drain(..count).filter_map(|stretch| stretch.ended()).max();
        self.add_gap(i64::MIN..last.unwrap_or(i64::MIN));
    }

    fn add_gap(&mut self, gap: Range<i64>) {
        self.gaps.push(gap);
        gap::merge(&mut self.gaps, MOST_GAPS);
    }

    /// Once the ledger has taken it all.
    pub fn forget_ended(&mut self) {
        self.ended = Vec::new();
        self.gaps = Vec::new();
        self.has_news = false;
    }

    /// For a copy that does not lead: the ledger takes nothing from before this second.
    pub fn forget_until(&mut self, settled: i64) {
        self.ended.retain(|stretch| stretch.ended() > Some(settled));
        self.gaps.retain(|gap| gap.end > settled);
    }
}

fn digest(text: &str) -> u64 {
    u64::from_str_radix(&json::digest(text), 16).unwrap_or_default()
}
