//! Recorded runs, kept small enough for millions, and put together into the work that they were runs of.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use crate::usage::{Outcome, Run};

/// The number of a name that many runs share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u32);

/// A [`Run`] that has ended.
pub struct Row {
    pub submitted: i64,
    pub started: i64,
    pub ended: i64,
    pub gpu: f64,
    pub cpu: f64,
    pub memory: u64,
    pub pods: u64,
    pub priority: i64,
    pub queue: Word,
    pub flavor: Word,
    pub namespace: Word,
    pub user: Word,
    pub kind: Word,
    pub name: Box<str>,
    pub outcome: Outcome,
    pub is_model: bool,
    /// Where the first run of its work stood in the record.
    place: usize,
}

#[derive(Default)]
pub struct History {
    rows: Vec<Row>,
    words: Vec<Rc<str>>,
    numbers: HashMap<Rc<str>, Word>,
}

/// The runs of one piece of work, in order.
#[derive(Clone, Copy)]
pub struct Work<'h>(pub &'h [Row]);

impl History {
    /// `place` orders what was submitted at one instant. Call [`Self::sort`] after the last.
    pub fn add(&mut self, place: usize, run: Run) {
        let Run { submitted, started, gpu, cpu, memory, pods, priority, outcome, .. } = run;
        let [queue, flavor, namespace, user, kind] =
            [&run.queue, &run.flavor, &run.namespace, &run.user, &run.kind].map(|text| self.word(text));
        let (ended, is_model, name) = (run.ended.unwrap_or(started), run.is_long_running(), run.name.into());
        self.rows.push(Row {
            submitted: submitted.min(started),
            started,
            ended,
            gpu,
            cpu,
            memory,
            pods,
            priority,
            queue,
            flavor,
            namespace,
            user,
            kind,
            name,
            outcome,
            is_model,
            place,
        });
    }

    fn word(&mut self, text: &str) -> Word {
        self.numbers.get(text).copied().unwrap_or_else(|| {
            let (word, text) = (Word(u32::try_from(self.words.len()).unwrap_or(u32::MAX)), Rc::<str>::from(text));
            self.words.push(text.clone());
            self.numbers.insert(text, word);
            word
        })
    }

    /// A run that was interrupted and those that followed it are one piece of work. A model's replicas share a name, and are not.
    pub fn sort(&mut self) {
        self.rows.sort_unstable_by_key(|row| (row.submitted, row.started, row.ended, row.place));
        for together in self.rows.chunk_by_mut(|a, b| a.submitted == b.submitted).filter(|rows| rows.len() > 1) {
            let mut interrupted = HashMap::new();
            for Row { queue, namespace, kind, name, outcome, place, .. } in
                together.iter_mut().filter(|row| !row.is_model && !row.name.is_empty())
            {
                let identity = (*queue, *namespace, *kind, &**name);
                *place = interrupted.remove(&identity).unwrap_or(*place);
                if outcome.is_interruption() {
                    interrupted.insert(identity, *place);
                }
            }
            together.sort_by_key(|row| row.place);
        }
    }

    /// In the order of their arrival.
    pub(super) fn works(&self) -> impl Iterator<Item = Work<'_>> {
        self.rows.chunk_by(|a, b| a.place == b.place).map(Work)
    }

    pub(super) fn text(&self, word: Word) -> &str {
        &self.words[word.0 as usize]
    }

    pub fn pieces(&self) -> usize {
        self.works().count()
    }

    pub fn queues(&self) -> BTreeSet<&str> {
        let words: BTreeSet<_> = self.rows.iter().map(|row| row.queue).collect();
        words.into_iter().map(|word| self.text(word)).collect()
    }

    /// From the first arrival to the last end.
    pub fn period(&self) -> Option<Range<i64>> {
        Some(self.rows.first()?.submitted..self.rows.iter().map(|row| row.ended).max()?)
    }

    /// The most GPUs that were held at once.
    pub fn peak_gpus(&self) -> f64 {
        let mut steps: Vec<_> =
            self.rows.iter().flat_map(|row| [(row.started, row.gpu), (row.ended, -row.gpu)]).collect();
        steps.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        steps.into_iter().fold((0.0, 0.0), |(held, peak), (_, more)| (held + more, f64::max(peak, held + more))).1
    }

    pub(super) fn run(&self, row: &Row) -> Run {
        let &Row { submitted, started, ended, gpu, cpu, memory, pods, priority, outcome, .. } = row;
        let [queue, flavor, namespace, user, kind] =
            [row.queue, row.flavor, row.namespace, row.user, row.kind].map(|word| self.text(word).to_owned());
        let (ended, name) = (Some(ended), row.name.to_string());
        Run {
            submitted,
            started,
            ended,
            queue,
            gpu,
            namespace,
            kind,
            name,
            user,
            priority,
            flavor,
            cpu,
            memory,
            pods,
            outcome,
            ..Run::default()
        }
    }
}

impl<'h> Work<'h> {
    pub fn first(self) -> &'h Row {
        &self.0[0]
    }

    /// Its runs since it last had to start over. They are several if it changed its size.
    pub fn last_attempt(self) -> &'h [Row] {
        let earlier = &self.0[..self.0.len() - 1];
        &self.0[earlier.iter().rposition(|row| row.outcome != Outcome::Resized).map_or(0, |last| last + 1)..]
    }

    /// All the time in which it held no quota, until it ended.
    pub fn waited(self) -> i64 {
        let since = std::iter::once(self.first().submitted).chain(self.0.iter().map(|row| row.ended));
        self.0.iter().zip(since).map(|(row, since)| (row.started - since).max(0)).sum()
    }
}
