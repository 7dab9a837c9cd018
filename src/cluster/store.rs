//! The tables that the watches fill, with the operator's own writes ahead of them.
//!
//! A reader hears of changes through [`Changes`], and then asks for a snapshot. That is built by the
//! first who asks after a change, and shared by the rest. So a burst costs one rebuild, a copy that
//! does not lead makes none, and a pass sees its own writes at once.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use kube::api::DynamicObject;
use kube::runtime::watcher::Event;
use tokio::sync::{mpsc, watch};

use super::projection::{Arrival, News};
use super::snapshot::Snapshot;
use super::source::{Role, Source};
use super::table::Rows;
use crate::api;
use crate::facts::meter::Meters;
use crate::facts::{DEEPEST, Facts, Lineage};
use crate::kueue::live::Live;
use crate::kueue::submission::{Subject, Submission};
use crate::kueue::workload::Workload;
use crate::object::{Key, Kind};
use crate::usage::Origin;
use crate::usage::transition::Transition;

pub struct Store {
    pub(super) sources: Vec<Source>,
    contents: Mutex<Contents>,
    cluster_changed: watch::Sender<()>,
    anything_changed: watch::Sender<()>,
    /// Ticks when a CRD or the Kubernetes version changes, either of which may bring a new kind.
    pub(super) kinds_changed: watch::Sender<()>,
    transitions: mpsc::UnboundedSender<Transition>,
}

struct Contents {
    tables: Vec<(Box<dyn Rows>, Health)>,
    kubernetes_minor: Option<u32>,
    /// The leader's own, which are ahead of the stored ones.
    meters: Option<Arc<Meters>>,
    has_been_ready: bool,
    snapshot: Option<Result<Arc<Snapshot>, Unready>>,
}

pub struct Changes {
    /// To what every plan depends on.
    pub of_cluster: watch::Receiver<()>,
    /// Those, and changes to work or to the add-on's status.
    pub of_anything: watch::Receiver<()>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    Listing,
    Current,
    NotInstalled,
    /// Its CRD is there, in no version that is known.
    NotServed,
    Failed(String),
}

/// Why there is no snapshot. Acting on stale facts could prune a queue that has work.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unready {
    #[error("still reading {0}")]
    Listing(String),
    #[error("cannot read {0}: {1}")]
    Failed(String, String),
}

impl Store {
    /// Drop the receiver if the transitions are not wanted.
    pub fn new(sources: Vec<Source>) -> (Self, mpsc::UnboundedReceiver<Transition>) {
        let tables = sources.iter().map(|source| ((source.new_table)(), Health::Listing)).collect();
        let contents = Mutex::new(Contents {
            tables,
            kubernetes_minor: None,
            meters: None,
            has_been_ready: false,
            snapshot: None,
        });
        let (transitions, receiver) = mpsc::unbounded_channel();
        let store = Self {
            sources,
            contents,
            cluster_changed: watch::Sender::new(()),
            anything_changed: watch::Sender::new(()),
            kinds_changed: watch::Sender::new(()),
            transitions,
        };
        (store, receiver)
    }

    /// Those that come after this call.
    pub fn changes(&self) -> Changes {
        Changes { of_cluster: self.cluster_changed.subscribe(), of_anything: self.anything_changed.subscribe() }
    }

    pub fn snapshot(&self) -> Result<Arc<Snapshot>, Unready> {
        let mut contents = self.lock();
        let snapshot = contents.snapshot.take().unwrap_or_else(|| self.build(&contents).map(Arc::new));
        contents.snapshot.insert(snapshot).clone()
    }

    fn build(&self, contents: &Contents) -> Result<Snapshot, Unready> {
        let all = || self.sources.iter().zip(&contents.tables);
        let mut listing = contents.kubernetes_minor.is_none().then(|| "the Kubernetes version".to_owned());
        for (source, (_, health)) in all() {
            match health {
                Health::Failed(why) if source.role.is_required() => {
                    return Err(Unready::Failed(source.to_string(), why.clone()));
                }
                Health::Listing => listing = Some(source.to_string()),
                Health::NotInstalled if self.has_crd_in(contents, source) == Some(true) => {
                    listing = Some(source.to_string());
                }
                _ => {}
            }
        }
        if let Some(listing) = listing {
            return Err(Unready::Listing(listing));
        }
        let mut snapshot = Snapshot::default();
        snapshot.facts.kubernetes_minor = contents.kubernetes_minor;
        for (source, (table, health)) in all() {
            match (health, source.role) {
                (Health::Failed(why), Role::Ceiling(_)) => source.note_unread(why, &mut snapshot),
                (Health::NotServed, Role::Ceiling(_)) => {
                    source.note_unread("no known version of it is served", &mut snapshot);
                }
                (Health::NotServed, _) => {
                    snapshot.facts.unserved.insert(source.to_string());
                }
                (Health::Failed(why), _) => {
                    source.note_unread(why, &mut snapshot);
                    table.add_to(&source.query, &mut snapshot);
                }
                _ => table.add_to(&source.query, &mut snapshot),
            }
        }
        snapshot.facts.meters = contents.meters.clone().or(snapshot.facts.meters);
        if let Some(source) = self.lagging_crds(&snapshot.facts) {
            return Err(Unready::Listing(source.to_string()));
        }
        Ok(snapshot)
    }

    /// A CRD's name and its body come by two watches. One that has just been handed over must not
    /// count as ours before its stored versions are known.
    fn lagging_crds(&self, facts: &Facts) -> Option<&Source> {
        let kind = Kind::CustomResourceDefinition;
        let mut ours = facts.crds.iter().flatten().filter(|(_, is_ours)| **is_ours);
        let bodies =
            self.sources.iter().find(|source| source.is(&kind.to_string()) && !source.query.is_metadata_only)?;
        ours.any(|(name, _)| !facts.objects.contains_key(&Key::cluster(kind, name))).then_some(bodies)
    }

    /// The operator's own objects, whatever the state of the other sources.
    pub fn partial_snapshot(&self) -> Snapshot {
        let contents = self.lock();
        let mut snapshot = Snapshot::default();
        let is_own = |source: &Source| {
            source.is(api::KIND) || source.query.name.as_ref().is_some_and(|name| name.starts_with(api::NAME))
        };
        for (source, (table, _)) in self.sources.iter().zip(&contents.tables).filter(|(source, _)| is_own(source)) {
            table.add_to(&source.query, &mut snapshot);
        }
        snapshot.facts.meters = contents.meters.clone().or(snapshot.facts.meters);
        snapshot
    }

    /// One object, for what cannot wait for a snapshot to be built.
    pub fn get<T: Send + Sync + 'static>(&self, kind: &str, namespace: &str, name: &str) -> Option<Arc<T>> {
        self.get_in(&self.lock(), Subject { kind, namespace, name })
    }

    pub fn live(&self, key: &Key) -> Option<Arc<Live>> {
        self.get(&key.kind.to_string(), &key.namespace, &key.name)
    }

    /// Whether every source has had its first answer, good or bad.
    pub fn has_been_ready(&self) -> bool {
        let mut contents = self.lock();
        contents.has_been_ready |= contents.tables.iter().all(|(_, health)| *health != Health::Listing);
        contents.has_been_ready
    }

    /// A [partial snapshot](Self::partial_snapshot) with the ClusterQueue that a LocalQueue leads to, and that one's
    /// flavors. An automatic LocalQueue is made only once work names it, and has its ClusterQueue's name.
    pub fn around_queue(&self, namespace: &str, local_queue: &str) -> Option<(Snapshot, Arc<Live>)> {
        let live = |kind, namespace, name: &str| self.live(&Key::namespaced(kind, namespace, name));
        let local = live(Kind::LocalQueue, namespace, local_queue);
        let name = local.as_ref().and_then(|local| local.bound_queue()).unwrap_or(local_queue);
        let queue = live(Kind::ClusterQueue, "", name)?;
        let flavors =
            queue.as_cluster_queue()?.spec.flavors().filter_map(|flavor| live(Kind::ResourceFlavor, "", &flavor.name));
        let mut snapshot = self.partial_snapshot();
        snapshot.facts.objects.extend(flavors.chain([queue.clone()]).map(|live| (live.key.clone(), live)));
        Some((snapshot, queue))
    }

    fn get_in<T: Send + Sync + 'static>(&self, contents: &Contents, object: Subject<'_>) -> Option<Arc<T>> {
        let mut tables = self.sources.iter().zip(&contents.tables).filter(|(source, _)| source.is(object.kind));
        tables.find_map(|(_, (table, _))| table.get(object.namespace, object.name)?.downcast().ok())
    }

    pub fn origin(&self, workload: &Workload) -> Option<Origin> {
        self.origin_in(&self.lock(), workload)
    }

    fn origin_in(&self, contents: &Contents, workload: &Workload) -> Option<Origin> {
        let parent = |child: &Arc<Submission>| {
            let (integration, name) = child.parent.as_ref()?;
            self.get_in(contents, Subject { kind: integration.kind(), namespace: &child.namespace, name })
        };
        let makers: Vec<_> =
            std::iter::successors(self.get_in(contents, workload.subject()), parent).take(DEEPEST).collect();
        Origin::of(&Lineage::among(makers.iter().map(|work| &**work)), workload)
    }

    pub fn set_meters(&self, meters: Option<Meters>) {
        let mut contents = self.lock();
        contents.meters = meters.map(Arc::new);
        contents.snapshot = None;
        self.anything_changed.send_replace(());
    }

    /// Takes the API server's answer to one of our writes, so that the next pass does not repeat
    /// the write while the watch is behind.
    pub fn record(&self, object: &DynamicObject, arrival: Arrival) {
        for (index, source) in self.sources.iter().enumerate().filter(|(_, source)| source.query.includes(object)) {
            self.update(index, arrival, |table, _, news| table.put(&source.query, object, false, news));
        }
        // What is known about an object may have changed even if the object has not.
        self.lock().snapshot = None;
    }

    pub(super) fn observe(&self, index: usize, event: &Event<DynamicObject>) {
        let Some(Source { query, .. }) = self.sources.get(index) else { return };
        let arrival =
            if matches!(event, Event::Apply(_) | Event::Delete(_)) { Arrival::Watched } else { Arrival::Listed };
        self.update(index, arrival, |table, _, news| match event {
            Event::Init => table.begin_list(),
            Event::InitApply(object) | Event::Apply(object) => table.put(query, object, false, news),
            Event::Delete(object) => table.put(query, object, true, news),
            Event::InitDone => table.end_list(news),
        });
    }

    /// Returns whether that is news.
    pub(super) fn set_health(&self, index: usize, next: Health) -> bool {
        let Some(source) = self.sources.get(index) else { return false };
        let is_news = self.update(index, Arrival::Listed, |table, health, news| {
            // A quiet watch of Events expires, and listing them takes long. What was last read stands meanwhile.
            if source.role.is_optional()
                && next == Health::Listing
                && matches!(health, Health::Current | Health::Failed(_))
            {
                return;
            }
            if matches!(next, Health::NotInstalled | Health::NotServed) {
                table.begin_list();
                table.end_list(news);
            }
            if source.is("Workload") {
                let is_watching = matches!(next, Health::Current | Health::NotInstalled);
                news.transitions.push(Transition::Watching { is_watching, at: Timestamp::now().as_second() });
            }
            news.is_change |= *health != next;
            *health = next;
        });
        if is_news {
            self.cluster_changed.send_replace(());
        }
        is_news
    }

    pub(super) fn set_kubernetes_minor(&self, minor: u32) {
        let mut contents = self.lock();
        if contents.kubernetes_minor.replace(minor) != Some(minor) {
            contents.snapshot = None;
            for signal in [&self.cluster_changed, &self.anything_changed, &self.kinds_changed] {
                signal.send_replace(());
            }
        }
    }

    pub(super) fn watches_crds(&self) -> bool {
        self.sources.iter().any(|source| source.query.is_metadata_only)
    }

    /// Whether the CRD that a source needs is installed; `None` if it needs none, or that is not known yet.
    pub(super) fn has_crd(&self, source: &Source) -> Option<bool> {
        self.has_crd_in(&self.lock(), source)
    }

    fn has_crd_in(&self, contents: &Contents, source: &Source) -> Option<bool> {
        let (_, (crds, health)) =
            self.sources.iter().zip(&contents.tables).find(|(other, _)| other.query.is_metadata_only)?;
        let crd = source.query.crd()?;
        (*health == Health::Current).then(|| crds.get("", &crd).is_some())
    }

    /// Returns whether anything has changed.
    fn update(
        &self,
        index: usize,
        arrival: Arrival,
        change: impl FnOnce(&mut dyn Rows, &mut Health, &mut News),
    ) -> bool {
        let mut contents = self.lock();
        let Some((source, (table, health))) = self.sources.get(index).zip(contents.tables.get_mut(index)) else {
            return false;
        };
        let mut news = News::by(arrival);
        change(table.as_mut(), health, &mut news);
        for mut transition in news.transitions {
            // By the time that the run is written down, its Job may be gone.
            if let Transition::Takes { holding, .. } = &mut transition {
                holding.origin = self.origin_in(&contents, &holding.workload);
            }
            let _ = self.transitions.send(transition);
        }
        if news.is_change {
            contents.snapshot = None;
            self.anything_changed.send_replace(());
            if !source.role.is_busy() && !news.is_echo {
                self.cluster_changed.send_replace(());
            }
            if source.query.is_metadata_only {
                self.kinds_changed.send_replace(());
            }
        }
        news.is_change
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests;
