//! The operator as a process: its metrics and its memory.

use crate::support::*;

/// A line of `/proc/PID/status`, in MiB.
pub fn memory_of(process: u32, field: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

impl Cluster {
    pub fn memory_of_operator(&self, field: &str) -> f64 {
        memory_of(self.process_id(Program::Operator).unwrap(), field)
    }

    /// The value of a series, on the first copy that has it.
    pub fn metric(&self, series: &str) -> Option<f64> {
        self.scrapes().concat().lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }
}
