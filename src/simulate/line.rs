//! The work that Kueue considers for one queue.
//!
//! Work that has been turned down is set aside, and with it all that has the same need, until quota is given back
//! in its tree. A strict queue sets nothing aside.

use std::cmp::Reverse;
use std::collections::BTreeSet;

/// A priority and a piece. Lower is earlier.
pub type Rank = (Reverse<i64>, usize);

#[derive(Default)]
pub struct Line {
    pub is_strict: bool,
    /// While its budget is spent.
    pub bars_gpus: bool,
    /// In the order of their first pieces.
    classes: Vec<Class>,
    /// Counts the times that quota was given back.
    round: usize,
    /// No class before this one is considered in this round.
    cursor: usize,
    /// The need of the piece for which others were evicted. It goes first until it starts.
    preemptor: Option<usize>,
}

/// The pieces of one need.
struct Class {
    head: Head,
    has_gpus: bool,
    set_aside_in: Option<usize>,
    pieces: BTreeSet<usize>,
}

#[derive(Clone, Copy)]
pub struct Head {
    pub rank: Rank,
    pub need: usize,
    /// The position of the flavor at which its search goes on.
    pub next_flavor: usize,
}

impl Head {
    pub fn priority(self) -> i64 {
        self.rank.0.0
    }

    pub fn piece(self) -> usize {
        self.rank.1
    }
}

impl Line {
    pub fn new(is_strict: bool) -> Self {
        Self { is_strict, ..Self::default() }
    }

    /// Returns whether Kueue will look at it before quota is given back.
    pub fn join(&mut self, rank: Rank, need: usize, has_gpus: bool) -> bool {
        let head = Head { rank, need, next_flavor: 0 };
        let mut class = match self.position(need) {
            Some(index) if self.classes[index].head.rank < rank => {
                self.classes[index].pieces.insert(rank.1);
                return false;
            }
            Some(index) => Class { head, ..self.take(index) },
            None => Class { head, has_gpus, set_aside_in: None, pieces: BTreeSet::new() },
        };
        class.pieces.insert(rank.1);
        self.put(class);
        true
    }

    pub fn leave(&mut self, piece: usize, need: usize) {
        let Some(index) = self.position(need) else { return };
        let class = &mut self.classes[index];
        class.pieces.remove(&piece);
        if class.head.piece() == piece {
            self.preemptor.take_if(|own| *own == need);
            let mut class = self.take(index);
            if let Some(next) = class.pieces.first() {
                (class.head.rank.1, class.head.next_flavor) = (*next, 0);
                self.put(class);
            }
        }
    }

    pub fn head(&mut self) -> Option<Head> {
        let preemptor = self.preemptor.and_then(|need| self.position(need)).map(|index| &self.classes[index]);
        if let Some(class) = preemptor.filter(|class| self.is_considered(class)) {
            return Some(class.head);
        }
        self.cursor += self.classes[self.cursor..].iter().take_while(|class| !self.is_considered(class)).count();
        self.classes.get(self.cursor).map(|class| class.head)
    }

    /// How many heads are turned down before one that passes the test, if that is fewer than `most`. It may say too few.
    pub fn cycles_until(&self, test: impl FnMut(Head) -> bool, most: usize) -> Option<usize> {
        let mut heads =
            self.classes[self.cursor..].iter().filter(|class| self.is_considered(class)).map(|class| class.head);
        match self.preemptor {
            Some(_) => heads.any(test).then_some(0),
            None => heads.take(if self.is_strict { 1 } else { most }).position(test),
        }
    }

    /// Returns whether that gives the line another head.
    pub fn turn_down(&mut self, need: usize) -> bool {
        let set_aside_in = (!self.is_strict).then_some(self.round);
        if let Some(class) = self.class_at_head(need) {
            (class.set_aside_in, class.head.next_flavor) = (set_aside_in, 0);
        }
        !self.is_strict
    }

    pub fn turn_down_next(&mut self, heads: usize) {
        if self.is_strict {
            return;
        }
        for _ in 0..heads {
            let Some(head) = self.head() else { return };
            self.turn_down(head.need);
        }
    }

    pub fn turn_down_all(&mut self) {
        if !self.is_strict {
            for class in self.classes[self.cursor..].iter_mut().filter(|own| !(self.bars_gpus && own.has_gpus)) {
                (class.set_aside_in, class.head.next_flavor) = (Some(self.round), 0);
            }
            self.cursor = self.classes.len();
        }
    }

    pub fn search_on_from(&mut self, need: usize, next_flavor: usize) {
        if let Some(class) = self.class_at_head(need) {
            class.head.next_flavor = next_flavor;
        }
    }

    pub fn put_first(&mut self, need: usize) {
        self.search_on_from(need, 0);
        self.preemptor = (!self.is_strict).then_some(need);
    }

    /// Returns whether any work waits.
    pub fn reconsider(&mut self) -> bool {
        self.round += 1;
        self.cursor = 0;
        !self.classes.is_empty()
    }

    pub fn pieces(&self) -> impl Iterator<Item = usize> {
        self.classes.iter().flat_map(|class| class.pieces.iter().copied())
    }

    fn is_considered(&self, class: &Class) -> bool {
        class.set_aside_in != Some(self.round) && !(self.bars_gpus && class.has_gpus)
    }

    fn position(&self, need: usize) -> Option<usize> {
        self.classes.iter().position(|class| class.head.need == need)
    }

    fn class_at_head(&mut self, need: usize) -> Option<&mut Class> {
        self.classes[self.cursor..].iter_mut().find(|class| class.head.need == need)
    }

    fn take(&mut self, index: usize) -> Class {
        self.cursor -= usize::from(index < self.cursor);
        self.classes.remove(index)
    }

    fn put(&mut self, class: Class) {
        let index = self.classes.partition_point(|other| other.head.rank < class.head.rank);
        self.cursor = self.cursor.min(index);
        self.classes.insert(index, class);
    }
}
