//! When waiting work is likely to start, and when it does at the latest, if no other work comes.

use std::cell::OnceCell;
use std::hash::Hash;

use super::amount::ENDLESS;
use super::bound::{self, NoBound};
use super::need::{Needs, Piece};
use super::present::Present;
use super::rivals::Rivals;
use super::worst_case;
use crate::base::calendar::DAY;
use crate::base::hash;
use crate::usage::Lengths;

/// How often the future is played through: as often as keeps the pieces in all within the limit. Each is a prime.
const DRAWS: [u64; 4] = [31, 13, 7, 3];
const MOST_PIECES_DRAWN: u64 = 30_000;
/// A draw goes no further ahead. Behind a model, a budget's periods would pass for ever.
const FURTHEST: i64 = 366 * DAY;
/// Nor does it take more steps than this, divided by all that a step may have to look at. Anyone may ask the operator.
const MOST_EFFORT: usize = 20_000_000;

/// How long a piece may run, where like work is known.
#[derive(Clone, Copy)]
pub struct Guess<'e> {
    lengths: Lengths<'e>,
    /// It decides which draw gets which length. It comes from the work itself, so that asking again gives the same answer.
    seed: u64,
}

/// The median start, and the range that leaves out the earliest and the latest twentieth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Likely {
    pub from: i64,
    pub at: i64,
    pub until: Option<i64>,
}

pub struct Forecast {
    needs: Needs,
    present: Present,
    likely: Vec<Option<Likely>>,
    rivals: OnceCell<Rivals>,
    worst_case: OnceCell<Option<Vec<i64>>>,
    /// How many like runs the typical guess rests on. `None` if most of the work has too few.
    pub like_runs: Option<usize>,
}

impl<'e> Guess<'e> {
    pub fn new(lengths: Lengths<'e>, identity: impl Hash) -> Self {
        Self { lengths, seed: hash::of(identity) }
    }

    /// Over all the draws it gets each part of its lengths once.
    fn in_draw(self, draw: u64, draws: u64) -> i64 {
        let (offset, stride) = (self.seed % draws, 1 + self.seed / draws % (draws - 1));
        self.lengths.at((offset + draw * stride) % draws, draws)
    }
}

impl Forecast {
    /// `guesses` has one entry for each piece.
    pub fn new(needs: Needs, present: Present, guesses: &[Option<Guess<'_>>]) -> Self {
        let (likely, like_runs) = (likely(&needs, &present, guesses), like_runs(&present, guesses));
        Self { needs, present, likely, rivals: OnceCell::new(), worst_case: OnceCell::new(), like_runs }
    }

    pub fn likely(&self, piece: usize) -> Option<Likely> {
        self.likely.get(piece).copied().flatten()
    }

    /// However long each piece runs within its limit. One that ends early can make others later, by letting a third get ahead.
    pub fn latest(&self, piece: usize) -> Result<i64, NoBound> {
        let Self { needs, present, .. } = self;
        let bound = bound::latest(self.rivals.get_or_init(|| Rivals::new(needs, present)), needs, present, piece)?;
        let exact = self.worst_case.get_or_init(|| worst_case::starts(needs, present));
        Ok(exact.as_ref().map_or(bound, |starts| starts[piece].min(bound)))
    }
}

fn like_runs(present: &Present, guesses: &[Option<Guess<'_>>]) -> Option<usize> {
    let ending = present.pieces.iter().zip(guesses).filter(|(piece, _)| !piece.is_model);
    let mut runs: Vec<_> = ending.map(|(_, guess)| guess.map(|own| own.lengths.runs)).collect();
    runs.sort_unstable();
    *runs.get(runs.len() / 2)?
}

/// For each piece that waits, or for none. Work that there is no guess for runs to its limit.
pub(super) fn likely(needs: &Needs, present: &Present, guesses: &[Option<Guess<'_>>]) -> Vec<Option<Likely>> {
    if like_runs(present, guesses).is_none() {
        return Vec::new();
    }
    let is_affordable = |draws: &u64| draws * guesses.len() as u64 <= MOST_PIECES_DRAWN;
    let draws = DRAWS.into_iter().find(is_affordable).unwrap_or(DRAWS[DRAWS.len() - 1]);
    let starts_in = |draw: u64| {
        let with_length = |(piece, guess): (&Piece, &Option<Guess<'_>>)| Piece {
            seconds: guess.map_or(ENDLESS, |guess| guess.in_draw(draw, draws)),
            ..*piece
        };
        first_starts(needs, present, &present.pieces.iter().zip(guesses).map(with_length).collect::<Vec<_>>())
    };
    let futures: Vec<_> = (0..draws).map(starts_in).collect();
    let of_piece = |piece: usize| {
        let mut starts: Vec<_> = futures.iter().map(|future| future[piece]).collect();
        starts.sort_unstable();
        let rare = starts.len() / 20;
        let [from, at, until] = [rare, starts.len() / 2, starts.len() - 1 - rare].map(|place| starts[place]);
        (at < ENDLESS).then_some(Likely { from, at, until: (until < ENDLESS).then_some(until) })
    };
    (0..guesses.len()).map(of_piece).collect()
}

/// [`ENDLESS`] for a piece that does not start in sight.
pub(super) fn first_starts(needs: &Needs, present: &Present, pieces: &[Piece]) -> Vec<i64> {
    let (mut simulation, mut starts) = (present.resume(needs, pieces), vec![ENDLESS; pieces.len()]);
    let users = pieces.iter().map(|piece| piece.user).max().unwrap_or_default();
    for _ in 0..=MOST_EFFORT / (needs.all.len() + needs.rules.nodes.len() + users) {
        for piece in &simulation.started {
            starts[*piece] = starts[*piece].min(simulation.now);
        }
        if simulation.waiting == 0 || simulation.step().is_none_or(|now| now > present.now + FURTHEST) {
            break;
        }
    }
    starts
}
