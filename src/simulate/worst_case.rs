//! The latest start of each piece in a small tree, found by trying every order in which its work can end.
//!
//! For one such order, every start is latest if each end comes as late as it can: when the first limit runs out.

use super::amount::ENDLESS;
use super::need::{Needs, Piece};
use super::present::Present;

const MOST_PIECES: usize = 10;
/// Of nodes, added up over the states that are tried.
const MOST_EFFORT: usize = 3000;

struct Search<'n> {
    needs: &'n Needs,
    /// Beyond it, later ends no longer mean later starts.
    next_change: i64,
    starts: Vec<i64>,
    effort_left: usize,
}

/// `None` if there are too many orders, or if more than the order counts: a gate, what is not simulated, or which work is evicted and when.
pub fn starts(needs: &Needs, present: &Present) -> Option<Vec<i64>> {
    let (rules, count) = (&needs.rules, present.pieces.len());
    let is_plain = |piece: &Piece| {
        let queue = needs.all[piece.need].queue;
        !rules.has_caps(queue)
            && rules.nodes[queue].policy.budget().is_none()
            && !rules.nodes[queue].policy.is_unpredictable
    };
    if count > MOST_PIECES || !present.pieces.iter().all(is_plain) {
        return None;
    }
    let next_change = rules.changes.get(rules.change_at(present.now) + 1).map_or(ENDLESS, |(at, _)| *at);
    let mut search = Search { needs, next_change, starts: vec![present.now; count], effort_left: MOST_EFFORT };
    let unstarted = (0..count).map(|piece| present.seats[piece].is_none().then_some(piece));
    search.go_on(present, &unstarted.collect::<Vec<_>>())?;
    Some(search.starts)
}

impl Search<'_> {
    /// `unstarted` has the first number of each piece that has yet to start.
    fn go_on(&mut self, before: &Present, unstarted: &[Option<usize>]) -> Option<()> {
        self.effort_left = self.effort_left.checked_sub(self.needs.rules.nodes.len())?;
        let mut simulation = before.resume(self.needs, &before.pieces);
        if !simulation.stopped.is_empty() {
            return None;
        }
        let (present, numbers) = Present::of(&mut simulation);
        let unstarted: Vec<_> =
            numbers.iter().map(|own| if simulation.started.contains(own) { None } else { unstarted[*own] }).collect();
        let running: Vec<_> = (0..numbers.len()).filter(|piece| present.seats[*piece].is_some()).collect();
        let soonest = running.iter().map(|piece| present.now + present.seconds_left(*piece)).min();
        let next = soonest.filter(|at| *at < self.next_change).unwrap_or(ENDLESS);
        for piece in unstarted.iter().flatten() {
            self.starts[*piece] = self.starts[*piece].max(next);
        }
        if next == ENDLESS || unstarted.iter().all(Option::is_none) {
            return Some(());
        }
        // Kueue takes ends that come within a second as one.
        for ending in 1..1_u32 << running.len() {
            let stays = |piece: &usize| running.binary_search(piece).ok().is_none_or(|place| ending >> place & 1 == 0);
            let staying = || (0..numbers.len()).filter(stays);
            let after = Present {
                now: next,
                pieces: staying().map(|piece| present.pieces[piece]).collect(),
                seats: staying().map(|piece| present.seats[piece].clone()).collect(),
                gpu_seconds: present.gpu_seconds.clone(),
            };
            self.go_on(&after, &staying().map(|piece| unstarted[piece]).collect::<Vec<_>>())?;
        }
        Some(())
    }
}
