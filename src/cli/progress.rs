//! One line on a terminal that tells how far long work is.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(250);
/// The clock is looked at once in so many steps.
const STRIDE: usize = 64;
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Progress {
    label: String,
    total: Option<usize>,
    done: usize,
    /// `None` if nobody would see it.
    next_draw: Option<Instant>,
    is_drawn: bool,
}

impl Progress {
    pub fn new(label: String, total: Option<usize>) -> Self {
        let next_draw = io::stderr().is_terminal().then(|| Instant::now() + INTERVAL);
        Self { label, total, done: 0, next_draw, is_drawn: false }
    }

    pub fn step(&mut self) {
        self.done += 1;
        if self.done.is_multiple_of(STRIDE) && self.next_draw.is_some_and(|due| due <= Instant::now()) {
            let total = self.total.map(|total| format!(" of {total}")).unwrap_or_default();
            let _ = write!(io::stderr(), "{CLEAR_LINE}{}: {}{total} runs", self.label, self.done);
            self.next_draw = Some(Instant::now() + INTERVAL);
            self.is_drawn = true;
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_drawn {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}
