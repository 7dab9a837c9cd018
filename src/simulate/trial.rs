//! How good the likely start is. As a replay goes on, work that has to wait gets the estimate that it would have been given.

use std::collections::{BTreeMap, VecDeque};

use super::forecast::{self, Guess, Likely};
use super::history::{History, Row};
use super::present::Present;
use super::simulation::Simulation;
use crate::usage::{Experience, Outcome, Run, Traits};

/// Of a longer history, an even sample of about so many pieces is asked about.
const MOST_ASKED: usize = 10_000;
/// Behind each so many waiting pieces the sample is thinner again, since an estimate plays through them all.
const LONG_BACKLOG: usize = 1000;
/// The plain guess is the mean of the queue's last so many waits.
const RECENT: usize = 20;

/// One entry for each piece that had to wait and was asked about, in seconds.
#[derive(Default)]
pub struct Errors {
    pub of_likely: Vec<i64>,
    pub of_plain_guess: Vec<i64>,
    pub waits: Vec<i64>,
    pub within_range: usize,
    /// Those that got no likely start, and are in none of the above.
    pub unanswered: usize,
}

pub struct Trial<'h> {
    history: &'h History,
    rows: &'h [&'h Row],
    experience: Experience,
    /// By queue.
    recent_waits: BTreeMap<usize, VecDeque<i64>>,
    /// The pieces that have yet to start for the first time, with what they were told, and the plain guess.
    waiting: BTreeMap<usize, Option<(Likely, i64)>>,
    seen: usize,
    stride: usize,
}

impl<'h> Trial<'h> {
    pub fn new(history: &'h History, rows: &'h [&'h Row], pieces_in_all: usize) -> Self {
        Self {
            history,
            rows,
            experience: Experience::default(),
            recent_waits: BTreeMap::new(),
            waiting: BTreeMap::new(),
            seen: 0,
            stride: pieces_in_all.div_ceil(MOST_ASKED),
        }
    }

    /// After each step. It knows only of runs that have ended by then.
    pub fn observe(&mut self, simulation: &mut Simulation<'_>, errors: &mut Errors) {
        let (now, pieces, needs) = (simulation.now, simulation.pieces, simulation.needs);
        let queue_of = |piece: usize| needs.all[pieces[piece].need].queue;
        for (holder, outcome) in &simulation.stopped {
            let recorded = self.history.run(self.rows[holder.seat.piece]);
            let outcome = if recorded.outcome == Outcome::Running { recorded.outcome } else { *outcome };
            self.experience.learn_from(&Run { started: holder.seat.since.0, ended: Some(now), outcome, ..recorded });
        }
        let arrivals = std::mem::replace(&mut self.seen, simulation.arrived())..simulation.arrived();
        let mut arrivals: Vec<_> = arrivals.filter(|piece| *piece == 0 || !pieces[piece - 1].has_sequel).collect();
        self.waiting.extend(arrivals.iter().map(|piece| (*piece, None)));
        for &piece in &simulation.started {
            let Some(told) = self.waiting.remove(&piece) else { continue };
            let wait = now - pieces[piece].submitted;
            let recent = self.recent_waits.entry(queue_of(piece)).or_default();
            recent.push_front(wait);
            recent.truncate(RECENT);
            if let Some((likely, plain)) = told {
                errors.of_likely.push((likely.at - now).abs());
                errors.of_plain_guess.push((plain - wait).abs());
                errors.waits.push(wait);
                errors.within_range += usize::from(likely.from <= now && likely.until.is_none_or(|until| now <= until));
            }
        }

        let stride = self.stride * (1 + simulation.waiting / LONG_BACKLOG);
        arrivals.retain(|piece| piece % stride == 0 && self.waiting.contains_key(piece));
        if arrivals.is_empty() {
            return;
        }
        let (present, numbers) = Present::of(simulation);
        let guesses = numbers
            .iter()
            .zip(&present.seats)
            .map(|(number, seat)| self.guess(*number, seat.as_ref().map_or(0, |(since, _)| now - since)));
        let likely = forecast::likely(needs, &present, &guesses.collect::<Vec<_>>());
        for piece in arrivals {
            let told = numbers.binary_search(&piece).ok().and_then(|place| *likely.get(place)?);
            let recent = self.recent_waits.entry(queue_of(piece)).or_default();
            let plain = recent.iter().sum::<i64>() / i64::try_from(recent.len().max(1)).unwrap_or(1);
            errors.unanswered += usize::from(told.is_none());
            self.waiting.insert(piece, told.map(|likely| (likely, plain)));
        }
    }

    fn guess(&self, piece: usize, so_far: i64) -> Option<Guess<'_>> {
        let row = self.rows[piece];
        if row.is_model {
            return None;
        }
        let [queue, namespace, user] = [row.queue, row.namespace, row.user].map(|word| self.history.text(word));
        let traits =
            Traits { queue, namespace, user, name: &row.name, gpus: row.gpu, cpu: row.cpu, memory: row.memory };
        Some(Guess::new(self.experience.lengths(traits, so_far)?, piece))
    }
}
