//! Reports and rights, over one connection.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::Api;
use kube::api::{ApiResource, PostParams};
use serde_json::json;

use super::errand::{Done, Errand, Errands};
use super::reply::Trouble;
use crate::api;
use crate::base::text;
use crate::cluster::{CallError, call, lookup, report};
use crate::inquiry::{Following, Inquiry};
use crate::usage::Grouping;
use crate::view::{AskedPeriod, HistoryReport, Only, Question, Report, Topic, UsageReport};

/// Watches that have broken list again before they answer.
const PATIENCE: Duration = Duration::from_secs(1);

type Watches = Errand<Result<Following, String>>;

/// A report on the record of runs.
pub struct Past<T>(Option<Arc<Done<Result<T, String>>>>);

impl<T> Past<T> {
    /// `None` while it is read for the first time.
    pub fn report(&self) -> Option<&Result<T, String>> {
        self.0.as_ref().map(|done| &done.value)
    }
}

pub struct Session {
    pub inquiry: Inquiry,
    while_operator_is_away: Watches,
    of_ended_work: Watches,
    usages: Errands<Result<UsageReport, String>>,
    histories: Errands<Result<HistoryReport, String>>,
}

pub struct Answer {
    pub report: Report,
    pub is_operator_away: bool,
}

impl Session {
    pub fn new(inquiry: Inquiry) -> Self {
        Self {
            inquiry,
            while_operator_is_away: Errand::default(),
            of_ended_work: Errand::default(),
            usages: Errands::default(),
            histories: Errands::default(),
        }
    }

    pub async fn ask(&self, question: &Question) -> Result<Answer, Trouble> {
        if self.of_ended_work.is_idle() {
            self.of_ended_work.forget();
        }
        if let Some(answer) = self.inquiry.ask_operator(question).await {
            self.while_operator_is_away.forget();
            return Ok(Answer { report: answer?, is_operator_away: false });
        }
        let watches = if question.is_about_ended_work() { &self.of_ended_work } else { &self.while_operator_is_away };
        let asking = right("create", &report::resource(), Some(&question.namespace), None);
        let is_operator_away = !question.is_about_ended_work() && self.may(asking).await?;
        let will_do = |done: &Done<Result<Following, String>>| {
            done.value.as_ref().map_or(done.is_fresh(), |following| following.covers(question) && !following.is_stale())
        };
        let (client, first) = (self.inquiry.client.clone(), question.clone());
        let start = async move || Following::start(&client, &first).await.map_err(|error| text::causes(&error));
        match &watches.latest(will_do, start).await.ok_or(Trouble::StillReading)?.value {
            Ok(following) if following.covers(question) => {
                if !following.sees_queues() && !matches!(question.topic, Topic::Work(..)) {
                    return Err(Trouble::NoRights(question.namespace.clone()));
                }
                let answer = tokio::time::timeout(PATIENCE, following.answer(question)).await;
                Ok(Answer { report: answer.map_err(|_| Trouble::StillReading)??, is_operator_away })
            }
            Ok(_) => Err(Trouble::StillReading),
            Err(cause) => Err(Trouble::Unanswered(cause.clone())),
        }
    }

    pub async fn usage(&self, period: AskedPeriod, by: Vec<Grouping>, only: Option<Only>) -> Past<UsageReport> {
        let key = json!([period, by, only]).to_string();
        let inquiry = self.inquiry.clone();
        let read = async move || inquiry.usage(period, by, only).await.map_err(|error| text::causes(&error));
        Past(self.usages.fresh(key, read).await)
    }

    pub async fn history(&self, inquiry: Inquiry, period: AskedPeriod, only: Only) -> Past<HistoryReport> {
        let key = json!([period, only]).to_string();
        let read = async move || inquiry.history(period, Some(only)).await.map_err(|error| text::causes(&error));
        Past(self.histories.fresh(key, read).await)
    }

    /// The API server's own answer.
    pub async fn may(&self, action: ResourceAttributes) -> Result<bool, CallError> {
        let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(action), ..Default::default() };
        let review = SelfSubjectAccessReview { spec, ..Default::default() };
        let reviews = Api::all(self.inquiry.client.clone());
        let answered = call("check your rights", reviews.create(&PostParams::default(), &review)).await?;
        Ok(answered.status.is_some_and(|status| status.allowed))
    }
}

pub fn right(verb: &str, resource: &ApiResource, namespace: Option<&str>, name: Option<&str>) -> ResourceAttributes {
    ResourceAttributes {
        verb: Some(verb.to_owned()),
        group: Some(resource.group.clone()),
        resource: Some(resource.plural.clone()),
        namespace: namespace.map(str::to_owned),
        name: name.map(str::to_owned),
        ..ResourceAttributes::default()
    }
}

/// A create has no name yet when it is authorized.
pub fn addon_right(verb: &str) -> ResourceAttributes {
    right(verb, &lookup::addon_resource(), None, (verb != "create").then_some(api::NAME))
}
