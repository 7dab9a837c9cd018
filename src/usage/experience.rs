//! How long work runs, going by the past runs that were most like it.

use std::collections::{HashMap, VecDeque};

use super::run::{Outcome, Run};
use crate::base::hash;

/// Fewer runs than this say too little.
const ENOUGH: usize = 5;
/// Of each sort of work, only the latest count.
const MOST_KEPT: usize = 50;

/// What work has in common with other work.
#[derive(Clone, Copy)]
pub struct Traits<'a> {
    pub queue: &'a str,
    pub namespace: &'a str,
    pub user: &'a str,
    pub name: &'a str,
    pub gpus: f64,
    pub cpu: f64,
    pub memory: u64,
}

#[derive(Default)]
pub struct Experience {
    /// By the hash of each sort.
    sorts: HashMap<u64, Sort>,
    pub is_unread: bool,
}

#[derive(Default)]
struct Sort {
    by_age: VecDeque<u32>,
    by_length: Vec<u32>,
}

/// The lengths that a piece of work may come to, in seconds.
#[derive(Clone, Copy)]
pub struct Lengths<'e> {
    /// Of the like runs that lasted longer than it has so far, sorted.
    longer: &'e [u32],
    so_far: u32,
    /// How many like runs are known.
    pub runs: usize,
}

impl<'a> Traits<'a> {
    fn of(run: &'a Run) -> Self {
        Self {
            queue: &run.queue,
            namespace: &run.namespace,
            user: &run.user,
            name: &run.name,
            gpus: run.gpu,
            cpu: run.cpu,
            memory: run.memory,
        }
    }

    /// The sorts that it is of, the narrowest first.
    fn sorts(self) -> [u64; 6] {
        let owner = hash::of((self.queue, self.namespace, self.user));
        let stem = stem(self.name);
        let size = (self.gpus.to_bits(), self.cpu.to_bits(), self.memory);
        [
            hash::of((owner, stem, size)),
            hash::of((owner, stem)),
            hash::of((owner, size)),
            owner,
            hash::of((self.queue, size)),
            hash::of(self.queue),
        ]
    }
}

/// What the names of one series share: `train` for `train-x7k2p` and for `train12`.
fn stem(name: &str) -> &str {
    let is_generated = |last: &str| last.len() == 5 && !last.contains(['a', 'e', 'i', 'o', 'u']);
    let series = name.rsplit_once('-').filter(|(_, last)| is_generated(last)).map_or(name, |(series, _)| series);
    series.split(|sign: char| sign.is_ascii_digit()).next().unwrap_or_default().trim_end_matches('-')
}

fn clamped(seconds: i64) -> u32 {
    u32::try_from(seconds.max(0)).unwrap_or(u32::MAX)
}

impl Experience {
    pub fn unread() -> Self {
        Self { is_unread: true, ..Self::default() }
    }

    /// Give the oldest first. One that was cut short, or a model's, says nothing of how long work takes.
    pub fn learn_from(&mut self, run: &Run) {
        let is_whole = !run.outcome.is_interruption()
            && ![Outcome::Running, Outcome::Unknown].contains(&run.outcome)
            && !run.is_long_running();
        if is_whole && let Some(ended) = run.ended {
            self.learn(Traits::of(run), ended - run.started);
        }
    }

    fn learn(&mut self, traits: Traits<'_>, seconds: i64) {
        let seconds = clamped(seconds);
        for key in traits.sorts() {
            let Sort { by_age, by_length } = self.sorts.entry(key).or_default();
            by_age.push_back(seconds);
            by_length.insert(by_length.partition_point(|other| *other < seconds), seconds);
            if by_age.len() > MOST_KEPT
                && let Some(oldest) = by_age.pop_front()
            {
                by_length.remove(by_length.partition_point(|other| *other < oldest));
            }
        }
    }

    /// For work that has run `so_far`. `None` without enough like runs.
    pub fn lengths(&self, traits: Traits<'_>, so_far: i64) -> Option<Lengths<'_>> {
        let mut known = traits.sorts().into_iter().filter_map(|key| Some(&self.sorts.get(&key)?.by_length));
        let like = known.find(|like| like.len() >= ENOUGH)?;
        let so_far = clamped(so_far);
        Some(Lengths { longer: &like[like.partition_point(|other| *other < so_far)..], so_far, runs: like.len() })
    }
}

impl Lengths<'_> {
    /// The middle of the `part`th of so many equally likely parts, counted from 0.
    ///
    /// It is as likely to outlast all the like runs as to end with any one. Then its chance halves each time that its age doubles.
    pub fn at(self, part: u64, parts: u64) -> i64 {
        let (share, whole, places) = (2 * part + 1, 2 * parts, self.longer.len() as u64 + 1);
        let like = usize::try_from(share * places / whole).ok().and_then(|place| self.longer.get(place));
        let longest = u64::from(self.longer.last().copied().unwrap_or(self.so_far).max(1));
        like.map_or_else(|| (longest * whole / (places * (whole - share))).cast_signed(), |seconds| i64::from(*seconds))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(user: &str, name: &str, seconds: i64) -> Run {
        let [queue, user, name] = ["a", user, name].map(str::to_owned);
        Run { queue, user, name, ended: Some(seconds), outcome: Outcome::Succeeded, ..Run::default() }
    }

    #[test]
    fn the_names_of_a_series_have_one_stem() {
        for name in ["train", "train-x7k2p", "train-bcdfg", "train12", "train-29481120", "train-3-of-8"] {
            assert_eq!(stem(name), "train");
        }
        assert_eq!(stem("train-large"), "train-large");
    }

    #[test]
    fn work_goes_by_the_narrowest_sort_with_enough_whole_runs() {
        let mut experience = Experience::default();
        let median = |experience: &Experience, user, name, so_far| {
            Some(experience.lengths(Traits::of(&run(user, name, 0)), so_far)?.at(1, 3))
        };
        (0..4).for_each(|_| experience.learn_from(&run("ann", "eval-1", 60)));
        experience.learn_from(&Run { outcome: Outcome::Preempted, ..run("ann", "eval-1", 1) });
        experience.learn_from(&Run { kind: "Deployment".to_owned(), ..run("ann", "eval-1", 1) });
        assert_eq!(median(&experience, "ann", "eval-2", 0), None);

        experience.learn_from(&run("ann", "eval-1", 60));
        (0..9).for_each(|_| experience.learn_from(&run("ann", "train-1", 600)));
        (0..30).for_each(|_| experience.learn_from(&run("bo", "eval-1", 7)));
        let asked = [("ann", "eval-2", 59), ("ann", "other", 0), ("cy", "eval-2", 0), ("ann", "eval-2", 100)];
        assert_eq!(
            asked.map(|(user, name, so_far)| median(&experience, user, name, so_far)),
            [60, 600, 7, 200].map(Some)
        );

        (0..MOST_KEPT).for_each(|_| experience.learn_from(&run("ann", "train-1", 5)));
        assert_eq!(experience.lengths(Traits::of(&run("ann", "train-2", 0)), 0).unwrap().at(29, 31), 5);
    }
}
