//! The operator as a process: its memory and its CPU time.

use crate::support::*;

/// A line of `/proc/PID/status`, in MiB.
pub fn memory_of(process: u32, field: &str) -> f64 {
    memory_if_alive(process, field).unwrap()
}

pub fn memory_if_alive(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    Some(line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0)
}

/// User and system time of all its threads.
pub fn cpu_seconds_of(process: u32) -> f64 {
    cpu_seconds(process, 11)
}

/// Of this process's children that have ended.
pub fn cpu_seconds_of_children() -> f64 {
    cpu_seconds(std::process::id(), 13)
}

fn cpu_seconds(process: u32, first_field: usize) -> f64 {
    const TICKS_A_SECOND: f64 = 100.0;
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let after_name = stat.rsplit_once(')').unwrap().1.split_whitespace();
    after_name.skip(first_field).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / TICKS_A_SECOND
}

impl Cluster {
    pub fn memory_of_operator(&self, field: &str) -> f64 {
        memory_of(self.process_id(Program::Operator).unwrap(), field)
    }
}
