//! Sharing of equal values. Thousands of Workloads or Nodes have few shapes.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

const REMEMBERED: usize = 64;

/// The values that were seen last. It changes what is allocated, and no result.
pub struct Recent<T: ?Sized>(Mutex<VecDeque<Arc<T>>>);

impl<T: PartialEq + ?Sized> Recent<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    pub fn share(&self, value: impl Into<Arc<T>>) -> Arc<T> {
        let value = value.into();
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = recent.iter().position(|known| *known == value).and_then(|index| recent.remove(index));
        let shared = known.unwrap_or(value);
        recent.push_front(shared.clone());
        recent.truncate(REMEMBERED);
        shared
    }
}
