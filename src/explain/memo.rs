//! What a scene works out once, and only if it is asked for.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use ahash::HashMap;

use super::why::{Crowding, Holder, NoNode};
use crate::limits::bars::Bar;
use crate::quota::{Account, NodeId, PodSet};

const MOST_SHAPES: usize = 128;

/// It has indexes in place of references, which keeps a scene covariant.
#[derive(Default)]
pub struct Memo {
    pub backlogs: OnceCell<BTreeMap<NodeId, Backlog>>,
    pub holders: RefCell<BTreeMap<(NodeId, Account, Rivals), Holders>>,
    /// By node, the indexes of the pods on it.
    pub occupants: OnceCell<BTreeMap<String, Vec<usize>>>,
    /// The index of each workload, by its owner's uid.
    pub by_owner: OnceCell<BTreeMap<String, usize>>,
    /// The workloads that hold quota and are not ready.
    pub unready: OnceCell<Vec<usize>>,
    /// The workloads that a topology has no room for.
    pub without_room: OnceCell<Vec<usize>>,
    /// By the uid of each Workload.
    pub bars: OnceCell<BTreeMap<String, Bar>>,
    pub no_nodes: ByShape<Option<NoNode>>,
    pub crowdings: ByShape<Option<Crowding>>,
}

type Holders = Rc<[Holder]>;

/// The workloads that wait for one queue.
#[derive(Default)]
pub struct Backlog {
    pub waiting: Vec<usize>,
    pub line: OnceCell<Line>,
}

/// The workloads that Kueue considers for one queue, in its order.
#[derive(Default)]
pub struct Line {
    pub entries: Vec<InLine>,
    /// Of each entry, by the uid of its Workload.
    pub positions: HashMap<Box<str>, usize>,
    /// In a strict queue, the position of the first that can never fit.
    pub blocker: Option<usize>,
    /// Likewise of the first that waits for a window, and when that opens.
    pub awaiting: Option<(usize, i64)>,
}

pub struct InLine {
    pub workload: usize,
    /// One bit for each flavor that it competes for.
    pub lanes: u64,
    pub place: usize,
}

/// Whose work counts as holding what a queue lacks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rivals {
    Own,
    Borrowers,
    Below(NodeId),
}

/// Answers that take a look at every node. A backlog has few shapes, so the first few are kept.
pub struct ByShape<T>(RefCell<Vec<(Option<NodeId>, PodSet, T)>>);

impl<T> Default for ByShape<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> ByShape<T> {
    pub fn get_or(&self, queue: Option<NodeId>, pods: &PodSet, work_out: impl FnOnce() -> T) -> T {
        if let Some((.., known)) = self.0.borrow().iter().find(|(id, shape, _)| *id == queue && shape == pods) {
            return known.clone();
        }
        let answer = work_out();
        let mut kept = self.0.borrow_mut();
        if kept.len() < MOST_SHAPES {
            kept.push((queue, pods.clone(), answer.clone()));
        }
        answer
    }
}
