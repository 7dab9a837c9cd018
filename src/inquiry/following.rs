//! The watches that stand in for the operator, for someone who asks again and again.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kube::Client;
use tokio::task::JoinSet;

use super::error::Error;
use super::scope::Scope;
use crate::cluster::{self, Store, Unready};
use crate::explain::Access;
use crate::view::{Question, Report};

const POLL: Duration = Duration::from_millis(50);
/// Watches notice neither new rights nor new kinds. While they bring no queue, starting again costs little.
const EMPTY_LIFE: Duration = Duration::from_secs(5);

pub struct Following {
    scope: Scope,
    store: Arc<Store>,
    empty_since: Option<Instant>,
    _watches: JoinSet<Infallible>,
}

impl Following {
    pub async fn start(client: &Client, question: &Question) -> Result<Self, Error> {
        let (scope, snapshot) = Scope::read(client, question).await?;
        let store = Arc::new(Store::new(scope.sources.clone()).0);
        let empty_since = (!snapshot.facts.objects.keys().any(|key| key.kind.is_kueues())).then(Instant::now);
        let following = Self { _watches: cluster::watch(client, &store), scope, store, empty_since };
        following.snapshot().await?;
        Ok(following)
    }

    pub fn covers(&self, question: &Question) -> bool {
        self.scope.covers(question)
    }

    pub fn sees_queues(&self) -> bool {
        self.scope.access > Access::Submissions
    }

    pub fn is_stale(&self) -> bool {
        self.empty_since.is_some_and(|since| since.elapsed() > EMPTY_LIFE)
    }

    pub async fn answer(&self, question: &Question) -> Result<Report, Error> {
        self.scope.answer(&*self.snapshot().await?, question)
    }

    async fn snapshot(&self) -> Result<Arc<cluster::Snapshot>, Error> {
        loop {
            match self.store.snapshot() {
                Err(Unready::Listing(_)) => tokio::time::sleep(POLL).await,
                settled => return settled.map_err(|failed| Error::Cluster(failed.to_string())),
            }
        }
    }
}
