//! Getting a report, once or as it changes: from the operator, or else from what the user may read.

use std::convert::Infallible;
use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use kube::Client;
use kube::api::DynamicObject;
use tokio::task::JoinSet;

use super::connection::Connection;
use super::dry_run;
use super::error::Error;
use super::output::{self, Format};
use super::scope::Scope;
use crate::api::Integration;
use crate::base::text;
use crate::cluster::{self, CallError, Store, Unready, lookup, report};
use crate::view::{Draft, Question, Report, Target, TargetKind, Topic};

const REDRAW: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

pub struct Inquiry {
    pub client: Client,
    pub namespace: String,
}

/// The watches that stand in for the operator.
struct Following {
    scope: Scope,
    store: Arc<Store>,
    _watches: JoinSet<Infallible>,
}

impl Inquiry {
    pub async fn open(connection: &Connection) -> Result<Self, Error> {
        let client = connection.client().await?;
        let namespace = connection.namespace.clone().unwrap_or_else(|| client.default_namespace().to_owned());
        Ok(Self { client, namespace })
    }

    pub async fn topic(&self, target: &Target) -> Result<Topic, Error> {
        Ok(match target.kind {
            TargetKind::ClusterQueue => Topic::ClusterQueue(target.name.clone()),
            TargetKind::Cohort => Topic::Cohort(target.name.clone()),
            TargetKind::Workload => Topic::Work(target.clone(), Vec::new()),
            TargetKind::Work(integration) => Topic::Work(target.clone(), self.work(integration, &target.name).await?),
            TargetKind::CronJob => match self.cron_job(target).await?.and_then(Draft::of) {
                Some(draft) => Topic::Draft(dry_run::try_out(&self.client, &self.namespace, draft).await.into()),
                None => Topic::Work(target.clone(), Vec::new()),
            },
        })
    }

    /// With its owners; empty if there is none of that name.
    pub async fn work(&self, integration: Integration, name: &str) -> Result<Vec<DynamicObject>, Error> {
        let found = lookup::with_owners(&self.client, integration, &self.namespace, name).await;
        found.map_err(|error| self.unreadable(error, &format!("{}.{}", integration.plural(), integration.group())))
    }

    async fn cron_job(&self, target: &Target) -> Result<Option<DynamicObject>, Error> {
        let Some(resource) = lookup::resource_of_kind(target.kind.name()) else { return Ok(None) };
        let found = lookup::find(&self.client, &resource, &self.namespace, &target.name).await;
        found.map_err(|error| self.unreadable(error, "cronjobs.batch"))
    }

    fn unreadable(&self, error: CallError, plural: &str) -> Error {
        if error.code() != Some(403) {
            return error.into();
        }
        let (plural, namespace) = (plural.trim_end_matches('.'), text::name(&self.namespace));
        Error::Cluster(format!("you may not list {plural} in namespace {namespace}; name your own with -n"))
    }

    pub async fn ask(&self, topic: Topic) -> Result<Report, Error> {
        let question = Question { namespace: self.namespace.clone(), now: Timestamp::now().as_second(), topic };
        if let Some(answer) = self.ask_operator(&question).await {
            return answer;
        }
        let (scope, snapshot) = Scope::read(&self.client, &question).await?;
        scope.answer(&snapshot, &question)
    }

    async fn ask_operator(&self, question: &Question) -> Option<Result<Report, Error>> {
        if question.is_about_ended_work() {
            return None;
        }
        Some(report::ask(&self.client, question).await?.map_err(Error::Cluster))
    }

    /// A terminal is redrawn as waits grow. A pipe gets a new report only when something else changes.
    pub async fn keep_showing(
        &self,
        topic: impl AsyncFn() -> Result<Topic, Error>,
        format: Format,
        render: impl Fn(&Report, i64) -> String,
    ) -> Result<(), Error> {
        let is_screen = std::io::stdout().is_terminal() && format == Format::Text;
        let (mut following, mut shown) = (None, None);
        loop {
            let mut question = Question { namespace: self.namespace.clone(), now: 0, topic: topic().await? };
            let timeless =
                if is_screen { None } else { Some(render(&self.follow(&question, &mut following).await?, 0)) };
            if is_screen || timeless != shown {
                question.now = Timestamp::now().as_second();
                let frame = render(&self.follow(&question, &mut following).await?, question.now);
                let separator = if is_screen { CLEAR_SCREEN } else { shown.map_or("", |_| "\n") };
                if !output::print_frame(separator, &frame)? {
                    return Ok(());
                }
            }
            shown = timeless;
            tokio::time::sleep(REDRAW).await;
        }
    }

    /// As [`Self::ask`], but without the operator the cluster is listed once and then watched.
    async fn follow(&self, question: &Question, following: &mut Option<Following>) -> Result<Report, Error> {
        if let Some(answer) = self.ask_operator(question).await {
            *following = None;
            return answer;
        }
        let Following { scope, store, .. } = if let Some(following) = following {
            following
        } else {
            let scope = Scope::read(&self.client, question).await?.0;
            let store = Arc::new(Store::new(scope.sources.clone()).0);
            following.insert(Following { _watches: cluster::watch(&self.client, &store), scope, store })
        };
        loop {
            match store.snapshot() {
                Ok(snapshot) => return scope.answer(&snapshot, question),
                Err(Unready::Listing(_)) => tokio::time::sleep(REDRAW / 10).await,
                Err(failed) => return Err(Error::Cluster(failed.to_string())),
            }
        }
    }
}
