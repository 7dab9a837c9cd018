//! `wq status`: the queues at a glance, one of them, or one piece of work.

use jiff::Timestamp;

use super::connection::Connection;
use super::error::Error;
use super::output::{self, Format, HEADING, paint};
use super::{queue_table, why, work_table};
use crate::base::text;
use crate::view::{Detail, Report, Target, TargetKind, Topic, WorkReport, words};

#[derive(clap::Args)]
pub struct Args {
    /// One queue, cohort or piece of work, such as clusterqueue/training or deployment/llm [default: all queues]
    #[arg(value_name = "KIND/NAME")]
    target: Option<Target>,
    /// Keep showing it as it changes
    #[arg(short, long)]
    watch: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
}

pub async fn run(connection: &Connection, args: Args) -> Result<(), Error> {
    let inquiry = connection.inquiry().await?;
    let topic = async || match &args.target {
        Some(target) => inquiry.topic(target).await,
        None => Ok(Topic::Overview),
    };
    let is_draft = args.target.as_ref().is_some_and(|target| target.kind == TargetKind::CronJob);
    let render = |report: &Report, now| match args.output {
        Format::Json => output::json(&report.body()),
        Format::Text => output::page(&lines(report, is_draft, now), report.missing()),
    };
    if args.watch {
        return super::watch::keep_showing(&inquiry, topic, args.output, render).await;
    }
    Ok(output::print(&render(&inquiry.ask(topic().await?).await?, Timestamp::now().as_second()))?)
}

fn lines(report: &Report, is_draft: bool, now: i64) -> Vec<String> {
    match report {
        Report::Overview(overview, status) => queue_table::overview(overview, status.as_deref()),
        Report::Detail(detail) => detail_lines(detail, now),
        Report::List(list) => work_table::lines(&list.work, true, now),
        Report::Work(work) => [work_lines(work), why::lines(&work.why, is_draft, now)].concat(),
    }
}

fn row(label: &str, value: impl std::fmt::Display) -> String {
    format!("  {label:<10} {value}")
}

fn work_lines(WorkReport { why, queue, replicas, tally, admission_seconds, .. }: &WorkReport) -> Vec<String> {
    let mut counts = format!("{} admitted, {} waiting", tally.admitted, tally.waiting);
    counts.extend(tally.longest_wait_seconds.map(|wait| format!(" (longest {})", text::seconds(wait))));

    let mut lines = vec![paint(HEADING, why.work.subject())];
    lines.extend(queue.as_ref().map(|queue| row("Queue", text::name(queue))));
    lines.push(match replicas {
        Some(wanted) => row("Replicas", format!("{wanted} wanted, {counts}")),
        None => row("Workloads", counts),
    });
    if let Some(times) = admission_seconds {
        let [mean, median, p95] = [times.mean, times.median, times.p95].map(text::seconds);
        lines.push(row("Admission", format!("mean {mean}, median {median}, p95 {p95}")));
    }
    lines.push(String::new());
    lines
}

fn detail_lines(detail: &Detail, now: i64) -> Vec<String> {
    let mut lines = vec![paint(HEADING, format!("{} {}", detail.kind, text::name(&detail.name)))];
    lines.extend(words::queue::settings(detail).into_iter().map(|(label, words)| row(label, words)));
    // A queue's own limits are among its settings, and a cohort's queues get a paragraph each.
    if !detail.is_queue() {
        let remarks = words::limits::remarks(&detail.queues, &[], &detail.time_zone);
        lines.extend(remarks.iter().flat_map(|remark| output::wrap(remark)));
    }
    let spans_namespaces = detail.work.windows(2).any(|pair| pair[0].why.work.namespace != pair[1].why.work.namespace);
    let parts = [
        lines,
        queue_table::table(&detail.queues, &detail.cohorts),
        work_table::lines(&detail.work, spans_namespaces, now),
    ];
    parts.join(&String::new())
}
