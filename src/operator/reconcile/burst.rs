//! While changes keep coming, as when Kueue activates a thousand queues, the loop takes them in fewer passes and reports less often.

use std::time::Duration;

use tokio::time::Instant;

const SHORTEST_GAP: Duration = Duration::from_millis(25);
const MOST_GAPS: u32 = 4;

#[derive(Default)]
pub struct Burst {
    planning: Duration,
    /// How many passes in a row have followed closely on another.
    length: u32,
    unreported_since: Option<Instant>,
}

impl Burst {
    pub fn note_planning(&mut self, took: Duration) {
        self.planning = took;
    }

    /// How long the loop has had nothing to do, after its rest.
    pub fn note_idling(&mut self, idled: Duration) {
        self.length = if idled < self.gap() { MOST_GAPS.min(self.length + 1) } else { 0 };
    }

    /// Before the next pass. A lone change gets none, since its repair may take two passes.
    pub fn rest(&self) -> Duration {
        self.gap() * self.length
    }

    fn gap(&self) -> Duration {
        self.planning.max(SHORTEST_GAP)
    }

    /// A write of a large add-on costs the API server as much as dozens of queues, so a status that is already out of date may wait.
    pub fn puts_off_status(&mut self, patience: Duration, now: Instant) -> bool {
        let since = self.unreported_since.unwrap_or(now);
        self.unreported_since = (now - since < patience).then_some(since);
        self.unreported_since.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rest_grows_through_a_burst_and_a_lull_ends_it() {
        let mut burst = Burst::default();
        let rests = [(1, 0), (100, 0), (100, 99), (100, 0), (100, 0), (100, 100), (100, 0)].map(|(planning, idled)| {
            burst.note_planning(Duration::from_millis(planning));
            burst.note_idling(Duration::from_millis(idled));
            burst.rest().as_millis()
        });
        assert_eq!(rests, [25, 200, 300, 400, 400, 0, 100]);
    }

    #[test]
    fn patience_counts_from_the_first_status_that_was_put_off() {
        let (mut burst, start) = (Burst::default(), Instant::now());
        let passes = [(0, 5), (4, 5), (5, 5), (6, 5), (7, 0), (60, 5), (64, 5), (65, 5)];
        let waits = passes.map(|(second, patience)| {
            burst.puts_off_status(Duration::from_secs(patience), start + Duration::from_secs(second))
        });
        assert_eq!(waits, [true, true, false, true, false, true, true, false]);
    }
}
