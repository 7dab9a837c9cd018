//! `wq import`: the add-on for a Kueue that was set up by hand.

use std::path::PathBuf;

use super::assumed::Assumed;
use super::connection::Connection;
use super::error::Error;
use super::{cluster_files, output};
use crate::api;
use crate::base::{text, yaml};
use crate::cluster::Source;
use crate::cluster::files::Files;
use crate::import::{self, Failure, Found};
use crate::inquiry::Reading;
use crate::kueue::Mode;
use crate::object::Kind;
use crate::state::Installation;

#[derive(clap::Args)]
pub struct Args {
    /// Make no connection, and import these files or folders; - is standard input
    #[arg(long, value_name = "FILE", num_args = 1..)]
    cluster: Vec<PathBuf>,
    #[command(flatten)]
    assumed: Assumed,
}

/// Returns whether the set-up fits an add-on.
pub async fn run(connection: &Connection, args: Args) -> Result<bool, Error> {
    let assumed = args.assumed.into_installation(None);
    let (Reading { snapshot, installation, .. }, mut notes) = if args.cluster.is_empty() {
        (of_cluster(connection, assumed).await?, Vec::new())
    } else {
        of_files(&args.cluster, connection.namespace.as_deref(), assumed)?
    };
    let found = Found {
        inputs: snapshot.inputs(&installation, |annotation| annotation == api::ADOPT),
        marks: &snapshot.marks,
        addon: snapshot.addon.as_deref().map(|addon| (addon, &snapshot.addon_marks)),
    };
    let imported = import::of(found);
    notes.extend(imported.iter().flat_map(|imported| imported.notes.iter().cloned()));
    output::tell_notes(&notes)?;
    match imported {
        Ok(imported) => {
            let comments = notes.iter().flat_map(|note| output::wrap(note).into_iter().enumerate());
            let comments = comments.map(|(index, line)| format!("# {} {line}\n", if index == 0 { '-' } else { ' ' }));
            output::print(&comments.chain([yaml::to_string(&imported.addon)]).collect::<String>())?;
            Ok(true)
        }
        Err(refusal @ Failure::DoesNotFit(_)) => {
            output::tell(&format!("refused: {refusal}"))?;
            Ok(false)
        }
        Err(failure) => Err(Error::Message(failure.to_string())),
    }
}

async fn of_cluster(connection: &Connection, assumed: Installation) -> Result<Reading, Error> {
    let reading = Reading::live(&connection.inquiry().await?, assumed, Source::for_import).await?;
    let facts = &reading.snapshot.facts;
    let needs_configuration = reading.installation.kueue.mode == Mode::Install
        && !facts.manager().is_some_and(|(live, _)| live.stored.is_ours() && reading.snapshot.addon.is_some());
    let is_needed = |source: &&Source| match Kind::named(&source.query.kind) {
        Some(Kind::ConfigMap | Kind::Deployment) => needs_configuration && source.query.name.is_none(),
        Some(kind) => kind.is_declared(),
        None => source.is(api::KIND),
    };
    if let Some(source) = reading.forbidden.iter().find(is_needed) {
        return Err(Error::Message(format!(
            "you may not list {source}, so the import would be incomplete; ask an administrator, or work from files with --cluster"
        )));
    }
    let queues = "clusterqueues.kueue.x-k8s.io";
    if facts.unserved.contains(queues) && facts.crds.as_ref().is_some_and(|crds| crds.contains_key(queues)) {
        return Err(Error::Message(
            "this Kueue does not serve kueue.x-k8s.io/v1beta2; upgrade it, or save its objects with kubectl get -o yaml and give --cluster".to_owned(),
        ));
    }
    Ok(reading)
}

fn of_files(
    paths: &[PathBuf],
    namespace: Option<&str>,
    installation: Installation,
) -> Result<(Reading, Vec<String>), Error> {
    let mut files = Files::new([Source::for_import(&installation), vec![Source::all_config_maps()]].concat());
    files.kueue = installation.kueue.clone();
    if let Some(namespace) = namespace {
        namespace.clone_into(&mut files.namespace);
    }
    let mut notes = cluster_files::read(paths, &mut files)?;
    if !files.passed_over.is_empty() {
        let counts: Vec<_> =
            files.passed_over.iter().map(|(kind, count)| text::count(count, &format!("{kind} object"))).collect();
        notes.push(format!("{} {}", import::LEFT_ALONE, counts.join(", ")));
    }
    Ok((Reading::offline(files.into_snapshot(), installation), notes))
}
