//! The clock: work arrives, starts, is evicted and ends.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::amount::{Charge, Charges, ENDLESS};
use super::cycle::{Answer, Cycle};
use super::flavor::{self, Bid};
use super::floor::{Floor, Holder, Seat};
use super::gate::{Gate, Meter};
use super::hope::Reach;
use super::line::{Head, Line};
use super::need::{Needs, Piece};
use crate::limits::caps::{Caps, Load};
use crate::usage::Outcome;

/// How often one piece may evict at one moment. Kueue can go round in circles, where victims get back in first.
const MOST_ATTEMPTS: usize = 3;

pub struct Simulation<'a> {
    pub needs: &'a Needs,
    pub pieces: &'a [Piece],
    pub now: i64,
    pub floor: Floor<'a>,
    queues: Vec<Queue>,
    /// The indexes of the next piece to arrive and of the change in force, and the era of that.
    arrived: usize,
    change: usize,
    era: usize,
    ends: BTreeSet<(i64, Seat)>,
    /// When each meter must be read, with its queue.
    alarms: BTreeSet<(i64, usize)>,
    /// How long each evicted piece has run.
    served: BTreeMap<usize, i64>,
    /// The queues whose heads bid in the next cycle, and those whose limits must be looked at before it.
    bidding: Vec<usize>,
    changed: Vec<usize>,
    has_new_head: bool,
    has_freed_quota: bool,
    evictors: Vec<usize>,
    cycle: Cycle,
    turns: usize,
    pub waiting: usize,
    /// What the last step has brought.
    pub started: Vec<usize>,
    pub stopped: Vec<(Holder, Outcome)>,
}

struct Queue {
    line: Line,
    waiting: usize,
    is_bidding: bool,
    gate: Option<Gate>,
    meter: Option<Meter>,
    alarm: Option<i64>,
}

impl<'a> Simulation<'a> {
    /// `gpu_seconds` gives what a queue has used of its budget by `now`.
    pub fn new(needs: &'a Needs, pieces: &'a [Piece], now: i64, gpu_seconds: impl Fn(usize) -> f64) -> Self {
        let (rules, change) = (&needs.rules, needs.rules.change_at(now));
        let queues = rules.nodes.iter().enumerate().map(|(index, node)| Queue {
            line: Line::new(node.policy.is_strict),
            waiting: 0,
            is_bidding: false,
            gate: rules.has_caps(index).then(Gate::default),
            meter: node.policy.budget().map(|budget| Meter::new(budget, gpu_seconds(index), now, &rules.zone)),
            alarm: None,
        });
        Self {
            needs,
            pieces,
            now,
            floor: Floor::new(rules, rules.changes[change].1),
            queues: queues.collect(),
            arrived: 0,
            change,
            era: rules.changes[change].1,
            ends: BTreeSet::new(),
            alarms: BTreeSet::new(),
            served: BTreeMap::new(),
            bidding: Vec::new(),
            changed: Vec::new(),
            has_new_head: false,
            has_freed_quota: false,
            evictors: Vec::new(),
            cycle: Cycle::default(),
            turns: 0,
            waiting: 0,
            started: Vec::new(),
            stopped: Vec::new(),
        }
    }

    /// Begins with all the pieces there, each on the floor since a moment or else waiting, and admits what fits.
    pub fn resume(&mut self, held: impl Iterator<Item = Option<(i64, Charges)>>) {
        for (piece, held) in held.enumerate() {
            match held {
                Some((since, charges)) => self.seat(piece, since, charges),
                None => self.enqueue(piece),
            }
        }
        self.arrived = self.pieces.len();
        self.has_freed_quota = true;
        self.settle();
    }

    /// Goes to the next moment at which something happens. `None` once nothing will.
    pub fn step(&mut self) -> Option<i64> {
        let next_change = self.needs.rules.changes.get(self.change + 1).copied();
        let moments = [self.pieces.get(self.arrived).map(|own| own.submitted), self.ends.first().map(|(at, _)| *at)];
        if self.waiting == 0 && moments == [None, None] {
            return None;
        }
        let timers = [next_change.map(|(at, _)| at), self.alarms.first().map(|(at, _)| *at)];
        self.now = moments.into_iter().chain(timers).flatten().min()?.max(self.now);
        self.started.clear();
        self.stopped.clear();
        if let Some((_, era)) = next_change.filter(|(at, _)| *at <= self.now) {
            self.change += 1;
            self.era = era;
            self.has_freed_quota = true;
            self.floor.enter(era);
            for queue in 0..self.queues.len() {
                self.note_change(queue, 0);
            }
        }
        while let Some(&(_, queue)) = self.alarms.first().filter(|(at, _)| *at <= self.now) {
            self.alarms.pop_first();
            self.note_change(queue, 0);
        }
        while let Some(&(_, seat)) = self.ends.first().filter(|(at, _)| *at <= self.now) {
            self.finish(seat);
        }
        while self.pieces.get(self.arrived).is_some_and(|piece| piece.submitted <= self.now) {
            self.enqueue(self.arrived);
            self.arrived += 1 + self.pieces[self.arrived..].iter().take_while(|piece| piece.has_sequel).count();
        }
        self.settle();
        Some(self.now)
    }

    /// How many of the pieces have arrived.
    pub fn arrived(&self) -> usize {
        self.arrived
    }

    pub fn waiting_pieces(&self) -> impl Iterator<Item = usize> {
        let gated = self.queues.iter().flat_map(|queue| &queue.gate).flat_map(Gate::pieces);
        gated.chain(self.queues.iter().filter(|queue| queue.gate.is_none()).flat_map(|queue| queue.line.pieces()))
    }

    /// What is left of its time limit, as of its last start.
    pub fn allowance(&self, piece: usize) -> i64 {
        match self.pieces[piece].allowance {
            ENDLESS => ENDLESS,
            allowance => allowance - self.served.get(&piece).copied().unwrap_or_default(),
        }
    }

    /// What the queue has used of its budget.
    pub fn gpu_seconds(&mut self, queue: usize) -> f64 {
        self.queues[queue].meter.as_mut().map_or(0.0, |meter| {
            meter.advance(self.now, 0, &self.needs.rules.zone);
            meter.gpu_seconds
        })
    }

    fn enqueue(&mut self, number: usize) {
        let piece = &self.pieces[number];
        let queue = self.needs.all[piece.need].queue;
        match &mut self.queues[queue].gate {
            Some(gate) => gate.add(number, piece),
            None => self.join_line(number),
        }
        self.waiting += 1;
        self.queues[queue].waiting += 1;
        self.note_change(queue, 0);
    }

    fn join_line(&mut self, piece: usize) {
        let number = self.pieces[piece].need;
        let need = &self.needs.all[number];
        if self.queues[need.queue].line.join(need.rank(piece), number, need.gpus > 0) {
            self.call(need.queue);
        }
    }

    fn call(&mut self, queue: usize) {
        self.has_new_head = true;
        if !std::mem::replace(&mut self.queues[queue].is_bidding, true) {
            self.bidding.push(queue);
        }
    }

    fn note_change(&mut self, index: usize, more_gpus: i64) {
        let queue = &mut self.queues[index];
        if let Some(meter) = &mut queue.meter {
            meter.advance(self.now, more_gpus, &self.needs.rules.zone);
        }
        if (queue.gate.is_some() || queue.meter.is_some()) && self.changed.last() != Some(&index) {
            self.changed.push(index);
        }
    }

    fn seat(&mut self, number: usize, since: i64, charges: Charges) {
        let (piece, need) = (&self.pieces[number], &self.needs.all[self.pieces[number].need]);
        let seat = Seat {
            priority: need.priority,
            since: Reverse(since),
            turn: Reverse(self.turns),
            piece: number,
            queue: need.queue,
        };
        let seconds = piece.seconds.min(self.allowance(number));
        let until = if seconds == ENDLESS { ENDLESS } else { (since + seconds).max(self.now) };
        if until < ENDLESS {
            self.ends.insert((until, seat));
        }
        self.turns += 1;
        self.floor.add(Holder { seat, submitted: piece.submitted, until, charges });
        self.note_change(need.queue, need.gpus);
    }

    fn unseat(&mut self, seat: Seat, outcome: Outcome) -> Option<Charges> {
        let holder = self.floor.remove(seat)?;
        self.ends.remove(&(holder.until, seat));
        self.note_change(seat.queue, -self.needs.all[self.pieces[seat.piece].need].gpus);
        self.has_freed_quota = true;
        let charges = holder.charges.clone();
        self.stopped.push((holder, outcome));
        Some(charges)
    }

    fn finish(&mut self, seat: Seat) {
        let (number, piece) = (seat.piece, &self.pieces[seat.piece]);
        let outcome = if self.allowance(number) < piece.seconds {
            Outcome::TimedOut
        } else if piece.has_sequel {
            Outcome::Resized
        } else {
            Outcome::Succeeded
        };
        let charges = self.unseat(seat, outcome);
        let earlier = self.served.remove(&number).unwrap_or_default();
        if outcome != Outcome::Resized {
            return;
        }
        self.served.insert(number + 1, earlier + piece.seconds);
        let (needs, sequel) = (self.needs, &self.needs.all[self.pieces[number + 1].need]);
        if needs.all[piece.need].covers(sequel) {
            let smaller =
                |own: &Charge| Charge { amount: sequel.of(needs.rules.accounts[own.account].resource), ..*own };
            self.seat(number + 1, self.now, charges.iter().flatten().map(smaller).collect());
            self.started.push(number + 1);
        } else {
            self.enqueue(number + 1);
        }
    }

    /// Kueue looks at what it has set aside only a second after quota is given back. So the heads of strict queues come
    /// first, and so does what the gate lets in as a place comes free.
    fn settle(&mut self) {
        self.evictors.clear();
        self.apply_limits();
        let mut is_early = self.has_freed_quota;
        self.has_new_head |= is_early;
        loop {
            self.run_cycles(is_early);
            if !std::mem::take(&mut self.has_freed_quota) {
                return;
            }
            is_early = false;
            for queue in 0..self.queues.len() {
                if self.queues[queue].line.reconsider() {
                    self.call(queue);
                }
            }
        }
    }

    fn run_cycles(&mut self, is_early: bool) {
        // Heads that keep each other out take their flavors in turn.
        let mut idle = 0;
        while self.has_new_head && idle <= self.needs.rules.flavors.len() {
            if !self.skip_to_hope(is_early) {
                if !is_early {
                    self.bidding.retain(|queue| self.queues[*queue].rest());
                }
                break;
            }
            idle = if self.run_cycle(is_early) { 0 } else { idle + 1 };
            self.apply_limits();
        }
        self.has_new_head = false;
    }

    /// Passes the cycles in which every head would be turned down. Returns whether there is another.
    fn skip_to_hope(&mut self, is_early: bool) -> bool {
        let choices = self.needs.choices(self.era);
        let mut soonest = None;
        let is_called = |queue: &Queue| !is_early || queue.bids_early();
        for &index in self.bidding.iter().filter(|index| is_called(&self.queues[**index])) {
            let (reach, line) = (Reach::of(&self.floor, index), &self.queues[index].line);
            let gives_hope = |head: Head| reach.gives_hope(&mut self.floor, head, &choices[head.need]);
            soonest = line.cycles_until(gives_hope, soonest.unwrap_or(usize::MAX)).or(soonest);
            if soonest == Some(0) {
                return true;
            }
        }
        let Some(cycles) = soonest else { return false };
        for index in &self.bidding {
            if is_called(&self.queues[*index]) {
                self.queues[*index].line.turn_down_next(cycles);
            }
        }
        true
    }

    /// Returns whether anything has changed.
    fn run_cycle(&mut self, is_early: bool) -> bool {
        let mut cycle = std::mem::take(&mut self.cycle);
        let mut has_moved = false;
        let choices = self.needs.choices(self.era);
        self.bidding.retain(|&index| {
            let queue = &mut self.queues[index];
            let Some(head) = queue.line.head() else {
                queue.is_bidding = false;
                return false;
            };
            if is_early && !queue.bids_early() {
                return true;
            }
            let (piece, reach) = (head.piece(), Reach::of(&self.floor, index));
            if !self.needs.rules.nodes[index].policy.sets_quota_aside()
                && !reach.gives_hope(&mut self.floor, head, &choices[head.need])
            {
                has_moved |= queue.line.turn_down(head.need);
                return true;
            }
            match flavor::bid(&mut self.floor, index, head, self.pieces[piece].submitted, &choices[head.need]) {
                Some(bid) if self.evictors.iter().filter(|own| **own == piece).count() >= MOST_ATTEMPTS => {
                    cycle.bids.push(Bid { victims: Vec::new(), ..bid });
                }
                Some(bid) => cycle.bids.push(bid),
                None => has_moved |= queue.line.turn_down(head.need),
            }
            true
        });
        cycle.answer(&mut self.floor);
        // Victims rejoin their lines last, so that each head is still the one that has bid.
        let mut victims = Vec::new();
        for (bid, answer) in cycle.bids.drain(..).zip(&cycle.answers) {
            has_moved |= self.carry_out(bid, *answer, &mut victims);
        }
        for seat in victims {
            self.unseat(seat, Outcome::Preempted);
            *self.served.entry(seat.piece).or_default() += self.now - seat.since.0;
            self.enqueue(seat.piece);
        }
        self.cycle = cycle;
        has_moved
    }

    fn carry_out(&mut self, bid: Bid, answer: Answer, victims: &mut Vec<Seat>) -> bool {
        let queue = &mut self.queues[bid.queue];
        let (piece, need) = (bid.head.piece(), bid.head.need);
        match answer {
            Answer::TurnedDown => return queue.line.turn_down(need),
            Answer::Overtaken => {
                let next_flavor = if self.needs.rules.resumes_flavor_search { bid.next_flavor } else { 0 };
                queue.line.search_on_from(need, next_flavor);
                return false;
            }
            Answer::Evicts => {
                queue.line.put_first(need);
                self.evictors.push(piece);
                victims.extend(bid.victims);
            }
            Answer::Admitted => {
                queue.line.leave(piece, need);
                if let Some(gate) = &mut queue.gate {
                    gate.remove(piece, &self.pieces[piece]);
                }
                self.waiting -= 1;
                queue.waiting -= 1;
                self.seat(piece, self.now, bid.charges);
                self.started.push(piece);
            }
        }
        true
    }

    fn apply_limits(&mut self) {
        while let Some(index) = self.changed.pop() {
            let queue = &mut self.queues[index];
            if let Some(meter) = &queue.meter {
                let alarm = if queue.waiting > 0 { meter.next_change() } else { None };
                let is_spent = meter.left() <= 0.0;
                if let Some(earlier) = std::mem::replace(&mut queue.alarm, alarm) {
                    self.alarms.remove(&(earlier, index));
                }
                if let Some(at) = alarm {
                    self.alarms.insert((at, index));
                }
                if std::mem::replace(&mut queue.line.bars_gpus, is_spent) != is_spent && queue.line.reconsider() {
                    self.call(index);
                }
            }
            self.apply_caps(index);
        }
    }

    fn apply_caps(&mut self, index: usize) {
        let Queue { gate: Some(gate), line, .. } = &mut self.queues[index] else { return };
        let needs = self.needs;
        let policy = &needs.rules.nodes[index].policy;
        let mut caps = Caps::new(needs.rules.eras[self.era].job_caps[index], Some(&policy.limits), policy.is_strict);
        for piece in self.floor.holders[index].keys().map(|seat| &self.pieces[seat.piece]) {
            caps.count(piece.user, Load { jobs: 1, gpus: needs.all[piece.need].whole_gpus() });
        }
        let may_start = |need: usize| needs.fits(self.era, need) && !(line.bars_gpus && needs.all[need].gpus > 0);
        let mut chosen = gate.choose(caps, needs, may_start);
        let before = std::mem::replace(&mut gate.let_in, chosen.clone());
        for piece in before.iter().filter(|piece| chosen.binary_search(piece).is_err()) {
            line.leave(*piece, self.pieces[*piece].need);
        }
        chosen.retain(|piece| before.binary_search(piece).is_err());
        for piece in chosen {
            self.join_line(piece);
        }
    }
}

impl Queue {
    fn bids_early(&self) -> bool {
        self.line.is_strict || self.gate.is_some()
    }

    /// Sets all its work aside. Returns whether it bids on all the same.
    fn rest(&mut self) -> bool {
        self.line.turn_down_all();
        self.is_bidding = self.line.is_strict;
        self.is_bidding
    }
}
