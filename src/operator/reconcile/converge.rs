//! Brings the cluster to a plan: install Kueue, wait for its webhook, apply the queues, prune.
//!
//! Nothing here waits. A step that cannot go on says why, and the next change starts the next pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use kube::api::DeleteParams;
use tokio::time::Instant;
use tracing::warn;

use super::probe::Probe;
use super::readiness::{self, Progress};
use super::{adoption, gang, removal};
use crate::api;
use crate::api::status::Status;
use crate::base::text;
use crate::cluster::CallError;
use crate::facts::Facts;
use crate::kueue::Setup;
use crate::object::{Key, Kind, Manifest, Stored};
use crate::operator::runtime::{Context, Pace, each};
use crate::plan::{Desired, Plan};

/// Anyone can have LocalQueues made and removed, so a pass does only so many, and the repairs of the next wait little.
const MOST_AUTOMATIC_CHANGES: usize = 32;
const AUTOMATIC_RETRY: Duration = Duration::from_secs(10);

pub struct Converger<'a> {
    context: &'a Context,
    probe: Probe,
    /// Whether Kueue was available at the last look, or why not; `None` before the first.
    pub availability: Option<Result<(), String>>,
    /// Whether gang scheduling is being turned on, so that each admission calls for a pass.
    pub is_sparing_work: bool,
    /// Whether the last pass left something for later that no watch will bring up again.
    pub has_leftovers: bool,
    /// The automatic LocalQueues that could not be made or removed, and when.
    declined: BTreeMap<Key, Instant>,
    confirmations: Pace,
}

impl<'a> Converger<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            probe: Probe::default(),
            availability: None,
            is_sparing_work: false,
            has_leftovers: false,
            declined: BTreeMap::new(),
            confirmations: Pace::new(Duration::ZERO),
        }
    }

    pub async fn converge(&mut self, plan: &Plan, reported: &Status, facts: &Facts) -> Result<Progress, CallError> {
        let (of_queues, of_kueue): (Vec<_>, Vec<_>) = plan.desired.adopted.iter().partition(|key| key.kind.is_kueues());
        // A failure to repair Kueue does not stop the repair of queues on a Kueue that still runs.
        let installed = match &plan.desired.kueue {
            Some(_) if !of_kueue.is_empty() => {
                adoption::adopt(self.context.writer(), &of_kueue, "Kueue", &[], facts).await
            }
            Some(setup) => self.install(setup, facts).await,
            None => Ok(Progress::Done),
        };
        let available = self.probe.check(self.context.writer(), reported, facts).await;
        self.availability = Some(available.cause().map_or(Ok(()), |cause| Err(cause.to_owned())));
        if available != Progress::Done {
            let installed = installed?;
            return Ok(if matches!(available, Progress::Probing(_)) { available } else { installed.and(available) });
        }
        let adopted =
            adoption::adopt(self.context.writer(), &of_queues, "the queues", &plan.desired.queues, facts).await;
        // One queue that is rejected holds up neither the others nor the pruning.
        let applied = self.apply_queues(&plan.desired, facts).await.and(self.remove_queues(plan, facts).await);
        self.has_leftovers |= !self.declined.is_empty();
        if applied.is_err() {
            self.probe = Probe::Unproven;
        }
        let progress = installed?.and(adopted?);
        applied?;
        // Our writes are in the store, so a repair that needs no waiting does not show as Deploying.
        let fresh = self.context.store.snapshot();
        Ok(progress.and(readiness::of_queues(plan, fresh.as_ref().map_or(facts, |snapshot| &snapshot.facts))))
    }

    async fn install(&mut self, setup: &Setup, facts: &Facts) -> Result<Progress, CallError> {
        let config = &self.context.config;
        let user = format!("system:serviceaccount:{}:{}", config.namespace, api::NAME);
        let mut manifests = config.catalog.render(setup, &config.installation.kueue, &user).unwrap_or_default();
        adoption::guard_manager(&mut manifests, facts);
        let wanted: BTreeSet<&Key> = manifests.iter().map(|manifest| &manifest.key).collect();
        let leftovers = |kinds: &[Kind]| {
            let ours = kinds.iter().rev().flat_map(|kind| facts.of_kind(*kind)).filter(|live| live.stored.is_applied());
            ours.map(|live| &live.key).filter(|key| !wanted.contains(key)).collect::<Vec<_>>()
        };
        // An APIService that nothing answers stalls namespace deletion, so it goes before the restart.
        self.prune(&leftovers(&[Kind::PodDisruptionBudget, Kind::ApiService])).await?;

        let (before_manager, rest) =
            manifests.split_at(manifests.partition_point(|manifest| manifest.key.kind < Kind::Deployment));
        self.apply_in_stages(before_manager.iter(), facts).await?;
        let prerequisites = readiness::of_prerequisites(before_manager, facts);
        if prerequisites != Progress::Done {
            return Ok(prerequisites);
        }
        self.is_sparing_work = gang::is_turning_on(setup, facts);
        if self.is_sparing_work {
            gang::spare_running_work(self.context.writer(), facts).await?;
        }
        self.apply_in_stages(rest.iter(), facts).await?;

        let rollout = readiness::of_rollout(setup, &manifests, facts);
        if rollout == Progress::Done {
            // Deleting a CRD or a namespace would take other people's objects with it.
            let prunable: Vec<_> =
                Kind::INSTALLED.into_iter().filter(|kind| *kind > Kind::CustomResourceDefinition).collect();
            self.prune(&leftovers(&prunable)).await?;
        }
        Ok(rollout)
    }

    async fn apply_queues(&mut self, desired: &Desired, facts: &Facts) -> Result<(), CallError> {
        let deferred: BTreeSet<&Key> =
            desired.draining.iter().map(|manifest| &manifest.key).chain(&desired.obsolete).collect();
        let mut manifests: Vec<_> = desired
            .queues
            .iter()
            .filter(|manifest| !deferred.contains(&manifest.key))
            .chain(&desired.draining)
            .collect();
        manifests.sort_by_key(|manifest| manifest.key.kind);
        let (automatic, declared): (Vec<&Arc<Manifest>>, Vec<_>) =
            manifests.iter().partition(|manifest| desired.automatic.contains(&manifest.key));

        let mut outcome = each(&manifests, |manifest| self.release_if_deleted(&manifest.key, facts)).await;
        // A kind that fails must not hold up the next.
        for stage in declared.chunk_by(|a, b| a.key.kind == b.key.kind) {
            outcome = outcome.and(self.apply_in_stages(stage.iter().copied(), facts).await);
        }
        let missing: Vec<_> = automatic.into_iter().filter(|manifest| needs_apply(manifest, facts)).collect();
        let open: BTreeSet<_> = missing.iter().map(|manifest| &manifest.key).chain(&desired.obsolete).collect();
        self.declined.retain(|key, _| open.contains(key));
        let missing = self.next_turn(missing.into_iter(), |manifest| &manifest.key);
        let outcomes = join_all(missing.iter().map(|manifest| self.apply(manifest, facts))).await;
        self.note_declined(missing.iter().map(|manifest| &manifest.key).zip(outcomes));
        outcome
    }

    async fn remove_queues(&mut self, plan: &Plan, facts: &Facts) -> Result<(), CallError> {
        let is_automatic = |key: &&Key| plan.desired.automatic.contains(key);
        let (automatic, declared): (Vec<_>, Vec<_>) = plan.desired.obsolete.iter().partition(is_automatic);
        let keys: Vec<_> = self.next_turn(automatic.into_iter(), |key| key).into_iter().chain(declared).collect();
        self.has_leftovers |= !keys.is_empty();
        if keys.is_empty() || !self.confirmations.is_due() {
            return Ok(());
        }
        let has_declared = !keys.iter().all(is_automatic);
        let started = Instant::now();
        let idle = removal::confirm(&self.context.client, keys, plan, facts).await;
        self.confirmations.note_work(started.elapsed());
        let (automatic, declared): (Vec<_>, Vec<_>) = match idle {
            Ok(idle) => idle.into_iter().partition(is_automatic),
            Err(error) if has_declared => return Err(error),
            Err(error) => {
                warn!(error = text::causes(&error), "an automatic LocalQueue stays");
                return Ok(());
            }
        };
        let outcomes = join_all(automatic.iter().map(|key| self.context.writer().delete(key, None))).await;
        self.note_declined(automatic.into_iter().zip(outcomes));
        self.prune(&declared).await
    }

    /// The automatic LocalQueues to change in this pass: first those never declined, then those declined longest ago.
    fn next_turn<T>(&self, changes: impl Iterator<Item = T>, key: impl Fn(&T) -> &Key) -> Vec<T> {
        let declined = |change: &T| self.declined.get(key(change)).copied();
        let mut due: Vec<_> =
            changes.filter(|change| declined(change).is_none_or(|since| since.elapsed() >= AUTOMATIC_RETRY)).collect();
        due.sort_by_key(declined);
        due.truncate(MOST_AUTOMATIC_CHANGES);
        due
    }

    /// A namespace's own policy may forbid its LocalQueue, which is no fault of the add-on.
    fn note_declined<'k>(&mut self, outcomes: impl Iterator<Item = (&'k Key, Result<(), CallError>)>) {
        for (key, outcome) in outcomes {
            match outcome {
                Ok(()) => {
                    self.declined.remove(key);
                }
                Err(error) if error.is_conflict() => {}
                Err(error) => {
                    warn!(error = text::causes(&error), "an automatic LocalQueue is not as it should be");
                    self.declined.insert(key.clone(), Instant::now());
                }
            }
        }
    }

    /// A queue that was deleted by hand admits nothing, and lingers for as long as it has running
    /// work. Letting it go and making it again brings it back with that work still counted.
    async fn release_if_deleted(&self, key: &Key, facts: &Facts) -> Result<(), CallError> {
        if !facts.objects.get(key).is_some_and(|live| live.stored.is_deleting && live.stored.is_ours()) {
            return Ok(());
        }
        // Kueue lets an idle one go by itself.
        if key.kind == Kind::ClusterQueue && !facts.busy_queues().contains(key.name.as_str()) {
            return Ok(());
        }
        let writer = self.context.writer();
        match writer.read_if_applied(key).await? {
            Some(live) if live.deletion_timestamp.is_some() => {
                writer.strip_kueue_finalizers(&key.kind.resource(), &live).await
            }
            _ => Ok(()),
        }
    }

    /// Applies what differs, one kind after another. `manifests` must be sorted by kind.
    async fn apply_in_stages(
        &self,
        manifests: impl Iterator<Item = &Arc<Manifest>>,
        facts: &Facts,
    ) -> Result<(), CallError> {
        let pending: Vec<_> = manifests.filter(|manifest| needs_apply(manifest, facts)).collect();
        for stage in pending.chunk_by(|a, b| a.key.kind == b.key.kind) {
            each(stage, |manifest| self.apply(manifest, facts)).await?;
        }
        Ok(())
    }

    async fn apply(&self, manifest: &Manifest, facts: &Facts) -> Result<(), CallError> {
        let key = &manifest.key;
        let live = facts.objects.get(key).map(|live| &live.stored);
        let selects_others = |live: &Stored| live.body()["spec"]["selector"] != manifest.body()["spec"]["selector"];
        // That of Kueue's chart has another selector, which cannot change. Its pods serve on, until ours replaces them.
        if key.kind == Kind::Deployment && live.is_some_and(selects_others) {
            return self.context.writer().delete_with(key, None, DeleteParams::orphan()).await;
        }
        self.context.writer().apply(manifest, live).await
    }

    async fn prune(&self, keys: &[&Key]) -> Result<(), CallError> {
        for stage in keys.chunk_by(|a, b| a.kind == b.kind) {
            each(stage, |key| self.context.writer().delete(key, None)).await?;
        }
        Ok(())
    }
}

fn needs_apply(manifest: &Manifest, facts: &Facts) -> bool {
    let Some(live) = facts.objects.get(&manifest.key) else { return true };
    live.stored.is_ours() && !live.stored.is_deleting && !live.stored.matches(manifest)
}
