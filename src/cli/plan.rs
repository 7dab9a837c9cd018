//! `wq plan`: the verdict on an add-on file, before anything is applied.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use serde_json::json;

use super::assumed::Assumed;
use super::connection::Connection;
use super::error::Error;
use super::output::{self, BAD, DOUBTFUL, GOOD, HEADING, paint};
use super::{capacity, input, planning};
use crate::base::json::ValueExt;
use crate::base::{calendar, yaml};
use crate::inquiry::Reading;
use crate::plan::changes::{Action, Change};
use crate::plan::{self, Inputs, Outcome, Unchecked};
use crate::settings::Document;
use crate::view::{PlanReport, words};

/// As text, a first install of a thousand queues would bury the verdict.
const MOST_CHANGES_SHOWN: usize = 100;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("files").args(["cluster", "offline"]))]
pub struct Args {
    /// The file with the add-on; - is standard input
    #[arg(short = 'f', long = "filename", visible_alias = "file", value_name = "FILE")]
    file: PathBuf,
    /// Make no connection: these files or folders, as kubectl get -o yaml or -o json writes them, are the cluster
    #[arg(long, value_name = "FILE", num_args = 1..)]
    cluster: Vec<PathBuf>,
    /// Make no connection, and check the spec alone
    #[arg(long)]
    offline: bool,
    /// With --cluster or --offline: plan the change from the add-on in this file, and not a first install
    #[arg(long, value_name = "FILE", requires = "files")]
    base: Option<PathBuf>,
    /// Plan for this moment, to see what the windows give then. Without an offset it is in the add-on's timeZone
    #[arg(long, value_name = "TIME", value_parser = input::moment)]
    at: Option<String>,
    /// Exit with 1 on a warning too, unless the spec's acknowledgedWarnings has its reason
    #[arg(long)]
    fail_on_warning: bool,
    /// The output format; yaml prints the queue objects
    #[arg(short, long, value_enum, default_value_t = Format::Text)]
    output: Format,
    #[command(flatten)]
    assumed: Assumed,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Yaml,
}

/// Returns whether the add-on passes.
pub async fn run(connection: &Connection, args: Args) -> Result<bool, Error> {
    planning::check_stdin(args.cluster.iter().chain(&args.base).chain([&args.file]))?;
    let file = planning::read_addon(&args.file)?;
    let reading = planning::read_cluster(connection, &args.cluster, args.offline, args.assumed).await?;

    // An apply leaves an annotation that was set by hand in place.
    let was_annotated = |key: &str| reading.snapshot.addon.as_ref().is_some_and(|addon| addon.is_annotated(key));
    let is_annotated = |key: &str| file.annotation(key).map_or_else(|| was_annotated(key), |value| value == "true");
    let mut inputs = reading.snapshot.inputs(&reading.installation, is_annotated);
    let base = args.base.as_deref().map(|path| with_in_force(path, &reading)).transpose()?;
    if let Some(Outcome { state, facts }) = &base {
        inputs = Inputs { state, facts, ..inputs };
    }
    let zone = || Document::new(file.document.clone()).settings().time_zone.clone();
    if let Some(at) = &args.at {
        inputs.now = calendar::parse_moment(at, &zone()).map_or(inputs.now, calendar::timestamp);
    }
    let verdict = plan::plan(&file.document, inputs).with(file.check_envelope());
    let report = PlanReport::of(&verdict, inputs.facts, reading.knows_state);
    let findings = planning::finding_lines(&verdict.review().findings, &file, &input::name_of(&args.file));
    match args.output {
        Format::Text => output::print_lines(&lines(&report, findings, zone))?,
        Format::Json => output::print(&output::json(&report))?,
        Format::Yaml => {
            output::tell_painted(&findings)?;
            let objects: Vec<_> = report.objects.iter().map(|manifest| yaml::to_string(&manifest.body())).collect();
            output::print(&objects.join("---\n"))?;
        }
    }
    Ok(verdict.plan().is_some() && (report.warnings.is_empty() || !args.fail_on_warning))
}

/// The cluster with the add-on of this file in force.
fn with_in_force(path: &Path, reading: &Reading) -> Result<Outcome, Error> {
    let base = planning::read_addon(path)?;
    let inputs = reading.snapshot.inputs(&reading.installation, |key| base.annotation(key) == Some("true"));
    plan::assume(&base.document, inputs).map_err(|faults| planning::not_in_force(path, &base, &faults))
}

fn lines(report: &PlanReport<'_>, findings: Vec<String>, zone: impl Fn() -> TimeZone) -> Vec<String> {
    let counts = words::plan_counts(report.refusals.len(), report.warnings.len(), report.changes.len());
    let counts = if counts.is_empty() { "nothing to change".to_owned() } else { counts.join(", ") };
    let verdict = format!("{}: {counts}", paint(if report.refusals.is_empty() { GOOD } else { BAD }, report.verdict));

    let has_ceiling = !report.unchecked.contains(&Unchecked::Capacity) || !report.capacity.sources.is_empty();
    let ceiling = if has_ceiling { capacity::lines(report.capacity) } else { Vec::new() };
    let mut sections = vec![vec![verdict], findings, ceiling, change_lines(&report.changes)];
    if let Some(at) = report.next_quota_change {
        let at = calendar::show(at.as_second(), &zone());
        sections.push(vec![format!("A window next changes a quota at {at}; --at shows that moment.")]);
    }
    if !report.unchecked.is_empty() {
        let unchecked: Vec<_> = report.unchecked.iter().map(|check| json!(check).text().to_owned()).collect();
        sections.push(vec![format!("{} {}", paint(HEADING, "Not checked:"), unchecked.join(", "))]);
    }
    output::sections(sections)
}

fn change_lines(changes: &[Change]) -> Vec<String> {
    if changes.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![paint(HEADING, "Changes:")];
    for change in changes.iter().take(MOST_CHANGES_SHOWN) {
        let sign = match change.action {
            Action::Install | Action::Adopt | Action::Create => paint(GOOD, '+'),
            Action::Restart | Action::Update | Action::Replace => paint(DOUBTFUL, '~'),
            Action::Drain | Action::Remove => paint(BAD, '-'),
        };
        lines.push(format!("  {sign} {}", change.headline()));
        if change.action != Action::Create {
            lines.extend(change.fields.iter().map(|field| format!("      {field}")));
        }
    }
    if let Some(more @ 1..) = changes.len().checked_sub(MOST_CHANGES_SHOWN) {
        lines.push(format!("  and {more} more; -o json lists them all"));
    }
    if !changes.iter().any(Change::starts_kueue) {
        lines.push("  Kueue does not restart.".to_owned());
    }
    lines
}
