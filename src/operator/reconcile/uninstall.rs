//! Deleting the add-on, in the order that spares running work.
//!
//! While Kueue runs, deleting a Workload stops its job, and deleting the CRD deletes every
//! Workload. So the webhooks go first, then Kueue itself, then its finalizers and gates, and only
//! then the CRDs. Each pass takes up the first step that is not done, so a crash loses nothing.

use std::collections::BTreeSet;

use serde_json::json;
use tracing::{info, warn};

use super::phase::Outcome;
use super::readiness::Progress;
use super::{saved_state, sweep};
use crate::api::{self, Addon};
use crate::base::text;
use crate::cluster::{self, CallError, Snapshot, Source};
use crate::facts::{Facts, Lineage, Piece};
use crate::kueue::live::Live;
use crate::kueue::submission::Submission;
use crate::kueue::{self, InstallOptions, Mode};
use crate::object::{Key, Kind};
use crate::operator::runtime::{Context, Writer, each};
use crate::state::{Decisions, State};

fn owns_kueue(context: &Context, facts: &Facts) -> bool {
    let has_foreign_manager = facts.manager().is_some_and(|(live, _)| !live.stored.is_ours());
    let has_foreign_crd = facts.crds.iter().flatten().any(|(name, is_ours)| !is_ours && kueue::is_its_crd(name));
    context.config.installation.kueue.mode == Mode::Install && !has_foreign_manager && !has_foreign_crd
}

/// What the deletion waits for, as a message.
pub fn blockers(context: &Context, addon: &Addon, decisions: &Decisions, facts: &Facts) -> Option<String> {
    // Kueue takes new work for as long as its webhook is registered.
    let takes_work = facts.of_kind(Kind::MutatingWebhookConfiguration).any(|live| live.stored.is_ours());
    if decisions.is_uninstalling && !takes_work {
        return None;
    }
    let owns_kueue = owns_kueue(context, facts);
    if owns_kueue
        && let Some(installed) = &decisions.kueue
        && installed.namespace != context.config.installation.kueue.namespace
    {
        return Some(format!(
            "Kueue runs in namespace {}, out of the operator's sight; set the chart's kueue.namespace back",
            installed.namespace
        ));
    }
    if addon.is_annotated(api::FORCE_UNINSTALL) {
        return None;
    }
    let is_our_queue = |name: &str| facts.cluster_queue(name).is_some_and(|live| live.stored.is_ours());
    let mut work = Lineage::of(facts).queued_work(facts, &context.config.installation.unqueued_namespaces());
    work.retain(|piece| owns_kueue || piece.cluster_queue.is_some_and(is_our_queue));
    let foreign = facts.objects.values().filter(|live| live.key.kind.is_kueues() && !live.stored.is_applied());
    let foreign: Vec<_> = foreign
        .filter(|live| owns_kueue || live.bound_queue().is_some_and(is_our_queue))
        .map(|live| &live.key)
        .collect();

    let mut reasons = Vec::new();
    if !work.is_empty() {
        reasons.push(format!(
            "{} ({})",
            text::count(work.len(), "unfinished workload"),
            text::list(Piece::names(&work))
        ));
    }
    if !foreign.is_empty() {
        reasons.push(format!(
            "{} that the operator did not make ({})",
            text::count(foreign.len(), "Kueue object"),
            text::list(&foreign)
        ));
    }
    if reasons.is_empty() {
        return None;
    }
    let cost = gated_for_good(context, facts).map(|loss| format!(". Without Kueue, {loss}"));
    Some(format!(
        "the deletion waits for {}. Let them finish or delete them, or annotate the add-on with {}=true{}",
        reasons.join(" and "),
        api::FORCE_UNINSTALL,
        cost.unwrap_or_default()
    ))
}

/// The pod template of a job that has started cannot be changed.
fn gated_for_good(context: &Context, facts: &Facts) -> Option<String> {
    let lineage = Lineage::of(facts);
    let gating = facts.submissions.iter().filter(|work| work.makes_gated_pods);
    let roots: BTreeSet<_> =
        gating.filter_map(|work| lineage.root_of(work.subject())).map(Submission::subject).collect();
    let names = text::list(roots);
    (owns_kueue(context, facts) && !names.is_empty())
        .then(|| format!("no further pod of {names} can start, since their pod templates keep a gate of Kueue's"))
}

/// Whether the deletion takes nothing down.
pub fn keeps_everything(addon: &Addon, snapshot: &Snapshot) -> bool {
    let has_begun = snapshot.state().is_ok_and(|state| state.decisions.is_uninstalling);
    !addon.has_finalizer() || addon.is_annotated(api::KEEP_ON_DELETE) && !has_begun
}

/// Takes the next step. None can be undone, so each works from fresh lists and not from the store.
pub async fn proceed(
    context: &Context,
    addon: &Addon,
    state: &State,
    snapshot: &Snapshot,
) -> Result<Outcome, CallError> {
    let writer = context.writer();
    let installation = &context.config.installation;
    let mut sources = Source::for_kueue(installation);
    sources.extend(Source::for_manager_pods(installation));
    if !addon.is_annotated(api::FORCE_UNINSTALL) {
        sources.extend(Source::for_all_work(snapshot.facts.running_integrations().unwrap_or_default()));
    }
    let facts = &cluster::list_strictly(&context.client, &sources).await?.facts;
    if let Some(blockers) = blockers(context, addon, &state.decisions, facts) {
        return Ok(Outcome::Progress(Progress::Probing(blockers)));
    }
    if facts.objects.values().any(|live| live.stored.is_applied()) {
        let decisions = Decisions { is_uninstalling: true, ..state.decisions.clone() };
        saved_state::save(context, snapshot, State { decisions, ..state.clone() }).await?;
    }
    let progress = if owns_kueue(context, facts) {
        remove_kueue(context, facts).await?
    } else {
        remove_queues(writer, addon, facts).await?
    };
    if progress != Progress::Done {
        return Ok(Outcome::Progress(progress));
    }
    if let Some(loss) = gated_for_good(context, &snapshot.facts) {
        warn!(loss, "Kueue has gone");
    }
    saved_state::forget(context).await?;
    writer.set_finalizer(addon, false).await.map(|()| Outcome::Gone)
}

/// Someone else's Kueue releases each queue by itself once its running work ends.
async fn remove_queues(writer: Writer<'_>, addon: &Addon, facts: &Facts) -> Result<Progress, CallError> {
    let mut progress = Progress::Done;
    for kind in Kind::KUEUE.into_iter().rev() {
        progress = progress.and(remove(writer, &[kind], facts).await?);
    }
    Ok(if addon.is_annotated(api::FORCE_UNINSTALL) { Progress::Done } else { progress })
}

async fn remove_kueue(context: &Context, facts: &Facts) -> Result<Progress, CallError> {
    let writer = context.writer();
    let callers = [Kind::ApiService, Kind::ValidatingWebhookConfiguration, Kind::MutatingWebhookConfiguration];
    for kinds in [&callers[..], &[Kind::PodDisruptionBudget, Kind::Deployment]] {
        let progress = remove(writer, kinds, facts).await?;
        if progress != Progress::Done {
            return Ok(progress);
        }
    }
    if !facts.manager_pods.is_empty() {
        return Ok(Progress::Waiting("Kueue is stopping".to_owned()));
    }
    if facts.of_kind(Kind::CustomResourceDefinition).any(|live| kueue::is_its_crd(&live.key.name)) {
        sweep::release_everything(writer).await?;
    }
    let contents: Vec<_> = Kind::INSTALLED.into_iter().rev().filter(|kind| *kind != Kind::Namespace).collect();
    match remove(writer, &contents, facts).await? {
        Progress::Done => remove_namespace(writer, &context.config.installation.kueue, facts).await,
        waiting => Ok(waiting),
    }
}

/// It stays, without our label, unless it is certain that nothing of anyone else's would go with it.
async fn remove_namespace(writer: Writer<'_>, options: &InstallOptions, facts: &Facts) -> Result<Progress, CallError> {
    let key = Key::cluster(Kind::Namespace, &options.namespace);
    let Some(namespace) = writer.read_if_applied(&key).await? else { return Ok(Progress::Done) };
    let obstacle = match namespace.deletion_timestamp {
        Some(_) => None,
        None => sweep::foreign_object_in(writer, &key.name).await.unwrap_or_else(|error| Some(text::causes(&error))),
    };
    let Some(obstacle) = obstacle else { return remove(writer, &[Kind::Namespace], facts).await };
    info!(object = %key, obstacle, "kept");
    let unlabel = json!({"metadata": {"labels": {api::MANAGED_BY: null}}});
    writer.edit(&key.kind.resource(), &namespace, unlabel).await.map(|()| Progress::Done)
}

/// Deletes what we applied of these kinds, and is done once none of it is left.
async fn remove(writer: Writer<'_>, kinds: &[Kind], facts: &Facts) -> Result<Progress, CallError> {
    let mut progress = Progress::Done;
    for kind in kinds {
        let ours: Vec<_> = facts.of_kind(*kind).filter(|live| live.stored.is_applied()).collect();
        // Kubernetes would make an aggregated role anew, without our label, if its parts went first.
        let is_aggregate =
            |live: &&Live| *kind == Kind::ClusterRole && live.stored.body().get("aggregationRule").is_some();
        let (first, rest): (Vec<&Live>, Vec<&Live>) =
            ours.iter().copied().filter(|live| !live.stored.is_deleting).partition(is_aggregate);
        for stage in [first, rest] {
            each(stage, |live| writer.delete(&live.key, None)).await?;
        }
        if !ours.is_empty() {
            progress = progress
                .and(Progress::Waiting(format!("removing {}", text::count(ours.len(), &format!("{kind} object")))));
        }
    }
    Ok(progress)
}
