//! The work in one tree at one moment, which is where a forecast starts.

use super::amount::{self, Charge, Charges};
use super::need::{Needs, Piece};
use super::simulation::Simulation;
use crate::base::Quantity;
use crate::quota::Account;

#[derive(Clone)]
pub struct Present {
    pub(super) now: i64,
    pub(super) pieces: Vec<Piece>,
    /// For each piece that runs: since when, and on what.
    pub(super) seats: Vec<Option<(i64, Charges)>>,
    /// By node, what it has used of its budget.
    pub(super) gpu_seconds: Vec<f64>,
}

impl Present {
    pub fn new(now: i64, gpu_seconds: Vec<f64>) -> Self {
        Self { now, pieces: Vec::new(), seats: Vec::new(), gpu_seconds }
    }

    /// Add them in the order in which they were submitted.
    pub fn add(&mut self, needs: &Needs, piece: Piece, held: Option<(i64, &[(Account, Quantity)])>) {
        let (rules, need) = (&needs.rules, &needs.all[piece.need]);
        let charge = |(named, quantity): &(Account, Quantity)| {
            let account = rules.account(named).filter(|own| need.of(rules.accounts[*own].resource) > 0)?;
            Some(Charge { account, amount: amount::of_quantity(&named.resource, *quantity) })
        };
        self.seats.push(held.map(|(since, usage)| (since, usage.iter().filter_map(charge).collect())));
        self.pieces.push(piece);
    }

    /// With the number that each of its pieces has in the simulation.
    pub(super) fn of(simulation: &mut Simulation<'_>) -> (Self, Vec<usize>) {
        let running = simulation.floor.holders.iter().flat_map(|own| own.values());
        let running = running.map(|own| (own.seat.piece, Some((own.seat.since.0, own.charges.clone()))));
        let mut all: Vec<_> = running.chain(simulation.waiting_pieces().map(|piece| (piece, None))).collect();
        all.sort_unstable_by_key(|(piece, _)| *piece);
        let (numbers, seats): (Vec<_>, _) = all.into_iter().unzip();
        let piece =
            |&own: &usize| Piece { allowance: simulation.allowance(own), has_sequel: false, ..simulation.pieces[own] };
        let pieces = numbers.iter().map(piece).collect();
        let gpu_seconds = (0..simulation.floor.holders.len()).map(|queue| simulation.gpu_seconds(queue)).collect();
        (Self { now: simulation.now, pieces, seats, gpu_seconds }, numbers)
    }

    /// `pieces` are its own, perhaps with other lengths. What fits is admitted at once.
    pub(super) fn resume<'a>(&self, needs: &'a Needs, pieces: &'a [Piece]) -> Simulation<'a> {
        let mut simulation = Simulation::new(needs, pieces, self.now, |queue| self.gpu_seconds[queue]);
        simulation.resume(self.seats.iter().cloned());
        simulation
    }

    /// What is left of its time limit.
    pub(super) fn seconds_left(&self, piece: usize) -> i64 {
        match (self.pieces[piece].allowance, &self.seats[piece]) {
            (allowance @ ..amount::ENDLESS, Some((since, _))) => (since + allowance - self.now).max(0),
            (allowance, _) => allowance.max(0),
        }
    }
}
