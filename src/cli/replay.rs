//! `wq replay`: what recorded work would have met under another spec.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::assumed::Assumed;
use super::connection::Connection;
use super::error::Error;
use super::past::{Format, PeriodArgs};
use super::progress::Progress;
use super::{input, output, planning, replay_lines};
use crate::base::calendar::DAY;
use crate::base::{calendar, text};
use crate::simulate::{History, Options, Replay, Setting, Sums};
use crate::usage::{history_file, joined};
use crate::view::{AskedPeriod, Proposal, ReplayReport, Runs};

/// Such a span comes of a placeholder in a time column, and would swamp every figure.
const MOST_YEARS: i64 = 30;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("files").args(["cluster", "offline"]).requires("history"))]
#[command(mut_arg("month", |month| month.help("One calendar month [default: the last 30 days, or the whole file]")))]
pub struct Args {
    /// The file with the proposed add-on; - is standard input
    #[arg(short = 'f', long = "filename", visible_alias = "file", value_name = "FILE")]
    file: PathBuf,
    /// Read the runs from this CSV, as wq history writes it [default: the cluster's record]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    #[command(flatten)]
    period: PeriodArgs,
    /// Also replay on the add-on in this file, and compare with that and not with the record
    #[arg(long, value_name = "FILE")]
    base: Option<PathBuf>,
    /// Send the runs of one queue to another. It can be repeated
    #[arg(long = "map", value_name = "OLD=NEW", value_parser = renaming, value_delimiter = ',')]
    renamed: Vec<(String, String)>,
    /// Let each run have any flavor of its queue, and not just the one that it had
    #[arg(long)]
    any_flavor: bool,
    /// Also measure how well the likely start of wq why would have done
    #[arg(long)]
    check_estimates: bool,
    /// Make no connection: these files or folders, as kubectl get -o yaml or -o json writes them, are the cluster
    #[arg(long, value_name = "FILE", num_args = 1..)]
    cluster: Vec<PathBuf>,
    /// Make no connection, and take the quotas as they are written
    #[arg(long)]
    offline: bool,
    /// The output format; csv prints the runs as they would have been, as a history file
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    assumed: Assumed,
}

fn renaming(written: &str) -> Result<(String, String), &'static str> {
    let names = written.rsplit_once('=').map(|(old, new)| (old.trim().to_owned(), new.trim().to_owned()));
    names
        .filter(|(old, new)| !old.is_empty() && !new.is_empty())
        .ok_or("write it as OLD=NEW, such as training=research")
}

/// Returns whether the add-on is accepted.
pub async fn run(connection: &Connection, args: Args) -> Result<bool, Error> {
    planning::check_stdin(args.cluster.iter().chain(&args.base).chain(&args.history).chain([&args.file]))?;
    let file = planning::read_addon(&args.file)?;
    let base_file = args.base.as_deref().map(|path| planning::read_addon(path).map(|file| (path, file))).transpose()?;
    let reading = planning::read_cluster(connection, &args.cluster, args.offline, args.assumed).await?;
    let inputs = reading.snapshot.inputs(&reading.installation, |_| false);
    let proposal = Proposal::new(&file.document, inputs);
    let verdict = proposal.verdict().with(file.check_envelope());
    if verdict.plan().is_none() {
        let findings = planning::finding_lines(&verdict.review().findings, &file, &input::name_of(&args.file));
        output::tell_painted(&findings)?;
        output::tell("The add-on would be refused, so nothing is replayed.")?;
        return Ok(false);
    }

    let runs = match &args.history {
        Some(path) => from_file(path, &args.period.into(), proposal.zone())?,
        None => from_record(connection, args.period.into()).await?,
    };
    let history = &runs.history;
    let renamed = renamings(args.renamed, history)?;
    let routed = |path: &Path, setting: Setting, is_base: bool| {
        let routes =
            Proposal::routes(&setting, history, &renamed, is_base).map_err(|problem| input::fault(path, problem))?;
        Ok::<_, Error>(Setting { routes, ..setting })
    };
    let setting =
        proposal.setting(history.period()).map_err(|faults| planning::not_in_force(&args.file, &file, &faults))?;
    let setting = routed(&args.file, setting, false)?;
    let base = base_file.map(|(path, file)| {
        let setting = Proposal::new(&file.document, inputs).setting(history.period());
        routed(path, setting.map_err(|faults| planning::not_in_force(path, &file, &faults))?, true)
    });
    let base = base.transpose()?;
    let mut remarks = runs.remarks_on(&setting, base.is_some());

    let replay = |name: &str, setting, options| {
        let mut progress = Progress::new(format!("Replaying on the {name}"), Some(history.pieces()));
        Replay::on(history, setting, options, &mut || progress.step())
    };
    let plain = Options { is_any_flavor: args.any_flavor, ..Options::default() };
    let options = Options { keeps_runs: args.output == Format::Csv, checks_estimates: args.check_estimates, ..plain };
    let mut proposed = replay("proposal", &setting, options);
    if options.keeps_runs {
        proposed.runs.sort_by_key(|run| (run.started, run.submitted));
        let never_fit: usize = proposed.queues.values().map(Sums::never_fit).sum();
        if never_fit > 0 {
            remarks.push(format!("Left out: {} that would never fit.", text::count(never_fit, "run")));
        }
        output::tell_notes(&remarks)?;
        output::print(&history_file::write(&history_file::COLUMNS, proposed.runs.iter().map(history_file::cells)))?;
        return Ok(true);
    }
    let base = base.as_ref().map(|setting| (setting, replay("base", setting, plain)));
    let report =
        ReplayReport::of(history, (&setting, proposed), base, (!remarks.is_empty()).then(|| remarks.join(" ")));
    output::print(&match args.output {
        Format::Json => output::json(&report),
        _ => output::page(&replay_lines::of(&report, &setting.schedule.zone), report.missing.as_deref()),
    })?;
    Ok(true)
}

fn renamings(pairs: Vec<(String, String)>, history: &History) -> Result<BTreeMap<String, String>, Error> {
    let recorded = history.queues();
    let mut renamed = BTreeMap::new();
    for (old, new) in pairs {
        let name = text::quoted(&old);
        // A queue may just have been idle in this period.
        if let Some(meant) = text::nearest(&old, recorded.iter().copied()).filter(|meant| **meant != old) {
            output::tell(&format!(
                "warning: --map names {name}, which has no runs; did you mean {}?",
                text::name(meant)
            ))?;
        }
        if renamed.insert(old, new.clone()).is_some_and(|other| other != new) {
            return Err(Error::Message(format!("--map sends {name} to two queues; keep one of the two")));
        }
    }
    Ok(renamed)
}

/// A run counts whole if any of it lies in the period.
fn from_file(path: &Path, period: &AskedPeriod, zone: &TimeZone) -> Result<Runs, Error> {
    let (since, until) = period.edges(zone, Timestamp::now().as_second()).map_err(Error::Message)?;
    let period = since.unwrap_or(i64::MIN)..until.unwrap_or(i64::MAX);
    let mut history = History::default();
    let mut progress = Progress::new(format!("Reading {}", input::name_of(path)), None);
    let extent = joined::read(&input::read_text(path, history_file::MOST_MEBIBYTES)?, |place, run| {
        progress.step();
        if run.within(&period, run.started).is_some() {
            history.add(place, run);
        }
    });
    let remarks = extent.map_err(|problem| input::fault(path, problem))?.remarks();
    history.sort();
    if let Some(all) = history.period().filter(|all| all.end - all.start > MOST_YEARS * 366 * DAY) {
        let [first, last] = [all.start, all.end].map(calendar::timestamp);
        let problem = format!(
            "its runs go from {first} to {last}, over {MOST_YEARS} years; correct the row that has one of those times"
        );
        return Err(input::fault(path, problem));
    }
    Ok(Runs { history, since: period.start, remarks: remarks.into_iter().collect() })
}

async fn from_record(connection: &Connection, mut period: AskedPeriod) -> Result<Runs, Error> {
    if period.month.is_none() && period.since.is_none() && period.until.is_none() {
        period = AskedPeriod::starting(Runs::USUAL_SINCE);
    }
    Ok(Runs::of_record(connection.inquiry().await?.history(period, None).await?, Timestamp::now().as_second()))
}
