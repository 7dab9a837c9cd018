//! Getting a report: from the operator, or else from what the user may read.

use jiff::Timestamp;
use kube::Client;
use kube::api::DynamicObject;

use super::dry_run;
use super::error::Error;
use super::scope::Scope;
use crate::api::Integration;
use crate::base::text;
use crate::cluster::{CallError, lookup, report};
use crate::view::{Draft, Question, Report, Target, TargetKind, Topic, WorkReport};

#[derive(Clone)]
pub struct Inquiry {
    pub client: Client,
    pub namespace: String,
    /// Whether the user has named it, so that it may be meant as the operator's.
    is_named: bool,
}

impl Inquiry {
    pub fn new(client: Client, namespace: Option<String>) -> Self {
        let is_named = namespace.is_some();
        Self { namespace: namespace.unwrap_or_else(|| client.default_namespace().to_owned()), client, is_named }
    }

    #[must_use]
    pub fn within(&self, namespace: &str) -> Self {
        Self { client: self.client.clone(), namespace: namespace.to_owned(), is_named: false }
    }

    pub fn named_namespace(&self) -> Option<&str> {
        self.is_named.then_some(&self.namespace)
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
        if !error.is_forbidden() {
            return error.into();
        }
        let (plural, namespace) = (plural.trim_end_matches('.'), text::name(&self.namespace));
        Error::Cluster(format!("you may not list {plural} in namespace {namespace}; name your own with -n"))
    }

    pub fn question(&self, topic: Topic) -> Question {
        Question { namespace: self.namespace.clone(), now: Timestamp::now().as_second(), topic, selection: None }
    }

    pub async fn ask_about_work(&self, target: &Target) -> Result<WorkReport, Error> {
        match self.ask(self.topic(target).await?).await? {
            Report::Work(report) => Ok(*report),
            _ => Err(Error::WrongAnswer),
        }
    }

    pub async fn ask(&self, topic: Topic) -> Result<Report, Error> {
        let question = self.question(topic);
        if let Some(answer) = self.ask_operator(&question).await {
            return answer;
        }
        let (scope, snapshot) = Scope::read(&self.client, &question).await?;
        scope.answer(&snapshot, &question)
    }

    /// `None` if it gives no answer.
    pub async fn ask_operator(&self, question: &Question) -> Option<Result<Report, Error>> {
        if question.is_about_ended_work() {
            return None;
        }
        let answer = report::ask(&self.client, question).await?;
        if question.selection.is_some() && answer.as_ref().is_ok_and(Report::ignores_selection) {
            return None;
        }
        Some(answer.map_err(Error::Cluster))
    }
}
