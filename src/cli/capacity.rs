//! `wq capacity`: the ceiling, source by source.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::connection::Connection;
use super::error::Error;
use super::input;
use super::output::{self, Format, HEADING, paint};
use crate::api::status::{Capacity, CapacitySource};
use crate::base::names;
use crate::cluster::Source;
use crate::inquiry::Reading;
use crate::plan::{self, Review};
use crate::state::Installation;
use crate::view::words::range;

#[derive(clap::Args)]
pub struct Args {
    /// Read the cluster from these files, as kubectl get -o yaml or -o json writes them
    #[arg(long, value_name = "FILE", num_args = 1..)]
    cluster: Vec<PathBuf>,
    /// The resource to count [default: the one that the add-on counts]
    #[arg(long, value_name = "NAME", value_parser = resource)]
    resource: Option<String>,
    /// The chart's autoscalerNamespace, where there is no operator to ask
    #[arg(long, value_name = "NAME", value_parser = input::dns_label)]
    autoscaler_namespace: Option<String>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
}

fn resource(text: &str) -> Result<String, &'static str> {
    let is_extended = text.contains('/') && names::is_qualified_name(text);
    is_extended.then(|| text.to_owned()).ok_or("write an extended resource name, such as nvidia.com/gpu")
}

pub async fn run(connection: &Connection, args: Args) -> Result<(), Error> {
    let sources = |installation: &Installation| {
        Source::for_capacity(installation).into_iter().chain(Source::for_state(installation)).collect()
    };
    let assumed = Installation { autoscaler_namespace: args.autoscaler_namespace, ..Installation::default() };
    let reading = if args.cluster.is_empty() {
        Reading::live(&connection.inquiry().await?, assumed, sources).await?
    } else {
        super::planning::read_files(&args.cluster, assumed)?
    };
    let inputs = reading.snapshot.inputs(&reading.installation, |_| false);
    let accepted = inputs.state.decisions.accepted.as_ref();
    let in_force =
        accepted.map_or(&Value::Null, |accepted| &accepted.value["spec"]["configuration"]["workloadQueueing"]);

    // The same path as a plan, for a spec that says nothing but what to count.
    let counted = match args.resource {
        Some(resource) => json!({"gpuResource": resource}),
        None => ["gpuResource", "flavors", "topologies", "cohorts", "clusterQueues"]
            .into_iter()
            .map(|key| (key, in_force[key].clone()))
            .collect(),
    };
    let verdict = plan::plan(&json!({"spec": {"configuration": {"workloadQueueing": counted}}}), inputs);
    let Review { capacity, cautions, .. } = verdict.review();
    if args.output == Format::Json {
        return Ok(output::print(&output::json(capacity))?);
    }
    let stated = &in_force["gpuCapacity"];
    let mut lines = lines(capacity);
    lines.extend(cautions.iter().flat_map(|caution| output::note(caution)));
    if !stated.is_null() {
        lines.extend(output::note(&format!(
            "the add-on sets gpuCapacity to {stated}, which takes the place of this figure"
        )));
    }
    Ok(output::print_lines(&lines)?)
}

/// The ceiling and each flavor's, with one line for each source.
pub fn lines(capacity: &Capacity) -> Vec<String> {
    let section = |title: &str, figure: String, resource: &str, sources: &[CapacitySource]| {
        let figures: Vec<_> = sources.iter().map(|source| range(source.at_least, source.at_most)).collect();
        let width = figures.iter().map(String::len).max().unwrap_or(0);
        let rows = sources
            .iter()
            .zip(figures)
            .map(|(source, figure)| format!("  {figure:>width$}  {} {}: {}", source.kind, source.name, source.detail));
        std::iter::once(format!("{} {figure} {resource}", paint(HEADING, title))).chain(rows).collect::<Vec<_>>()
    };
    let mut lines =
        section("Ceiling:", range(capacity.at_least, capacity.at_most), &capacity.resource, &capacity.sources);
    for flavor in &capacity.flavors {
        lines.extend(section(
            &format!("Flavor {}:", flavor.name),
            range(flavor.at_least, flavor.at_most),
            &flavor.resource,
            &flavor.sources,
        ));
    }
    lines
}
