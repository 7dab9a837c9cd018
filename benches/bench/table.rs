//! The results, as a Markdown table.

use std::process::ExitCode;

pub const RUNS: usize = 3;

/// The median of some runs.
#[derive(Clone, Copy)]
pub struct Figure {
    pub value: f64,
    unit: &'static str,
}

impl Figure {
    pub fn median(runs: impl IntoIterator<Item = f64>, unit: &'static str) -> Self {
        Self::percentile(runs, 50, unit)
    }

    pub fn percentile(runs: impl IntoIterator<Item = f64>, percent: usize, unit: &'static str) -> Self {
        let mut runs: Vec<_> = runs.into_iter().collect();
        runs.sort_by(f64::total_cmp);
        Self { value: runs[runs.len() * percent / 100], unit }
    }

    pub fn seconds(mut run: impl FnMut(usize) -> f64) -> Self {
        Self::median((0..RUNS).map(&mut run), "s")
    }

    /// The worst run, for what must hold in every one.
    pub fn count(runs: impl IntoIterator<Item = usize>) -> Self {
        Self { value: u32::try_from(runs.into_iter().max().unwrap()).unwrap().into(), unit: "" }
    }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.unit {
            "" => write!(f, "{}", self.value),
            "s" if self.value < 1.0 => write!(f, "{:.0} ms", self.value * 1000.0),
            unit => write!(f, "{:.1} {unit}", self.value),
        }
    }
}

#[derive(Default)]
pub struct Table {
    rows: Vec<String>,
    has_miss: bool,
}

impl Table {
    /// `target` is the largest ratio that passes.
    pub fn ratio(&mut self, work: &str, ours: Figure, (name, baseline): (&str, Figure), target: Option<f64>) {
        let ratio = ours.value / baseline.value;
        let verdict =
            target.map(|target| self.verdict(ratio <= target, &format!("at most {target}"))).unwrap_or_default();
        self.add(format!("| {work} | {ours} | {name}: {baseline} | {ratio:.3} | {verdict} |"));
    }

    pub fn limit(&mut self, work: &str, ours: Figure, most: Option<f64>) {
        let verdict = most
            .map(|value| self.verdict(ours.value <= value, &format!("at most {}", Figure { value, ..ours })))
            .unwrap_or_default();
        self.add(format!("| {work} | {ours} | | | {verdict} |"));
    }

    fn verdict(&mut self, is_met: bool, target: &str) -> String {
        self.has_miss |= !is_met;
        format!("{target}: {}", if is_met { "met" } else { "MISSED" })
    }

    fn add(&mut self, row: String) {
        eprintln!("{row}");
        self.rows.push(row);
    }

    pub fn print(&self) -> ExitCode {
        println!("\n| Work | Result | Baseline | Ratio | Target |\n|---|---|---|---|---|\n{}", self.rows.join("\n"));
        if self.has_miss { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}
