//! `wq list`: the work that runs and waits, in order.

use jiff::Timestamp;

use super::connection::Connection;
use super::error::Error;
use super::output::{self, Format};
use super::work_table;
use crate::base::text;
use crate::view::{Filter, Report, Topic, WorkState};

#[derive(clap::Args)]
pub struct Args {
    /// The work of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Only the work in this LocalQueue or ClusterQueue
    #[arg(long, value_name = "NAME")]
    queue: Option<String>,
    /// Only the work that this user has submitted
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Only the work that is Running, Waiting, Stuck or Ended. Finished work is shown only by Ended
    #[arg(long, value_parser = state)]
    state: Option<WorkState>,
    /// Keep showing it as it changes
    #[arg(short, long)]
    watch: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
}

fn state(written: &str) -> Result<WorkState, &'static str> {
    WorkState::ALL
        .into_iter()
        .find(|state| format!("{state:?}").eq_ignore_ascii_case(written))
        .ok_or("use Running, Waiting, Stuck or Ended")
}

pub async fn run(connection: &Connection, args: Args) -> Result<(), Error> {
    let Args { all_namespaces, queue, user, state, watch, output: format } = args;
    let is_filtered = queue.is_some() || user.is_some() || state.is_some();
    let inquiry = connection.inquiry().await?;
    let topic = Topic::List(Filter { all_namespaces, namespace: None, queue, user, state });
    let render = |report: &Report, now| match (report, format) {
        (Report::List(list), Format::Text) if list.work.is_empty() => {
            let place =
                if all_namespaces { "any namespace" } else { &format!("namespace {}", text::name(&inquiry.namespace)) };
            let matches = if is_filtered { " that matches" } else { "" };
            let seen = if report.missing().is_some() { ", as far as you may see" } else { "" };
            output::page(&[format!("There is no work{matches} in {place}{seen}.")], report.missing())
        }
        (Report::List(list), Format::Text) => {
            output::page(&work_table::lines(&list.work, all_namespaces, now), report.missing())
        }
        _ => output::json(&report.body()),
    };
    if watch {
        return super::watch::keep_showing(&inquiry, async || Ok(topic.clone()), format, render).await;
    }
    Ok(output::print(&render(&inquiry.ask(topic).await?, Timestamp::now().as_second()))?)
}
