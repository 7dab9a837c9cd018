//! What people ask, and the one function that answers it, in the operator and in the CLI alike.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use kube::api::DynamicObject;
use serde::{Deserialize, Serialize};

use super::detail::Detail;
use super::draft::Draft;
use super::list::{Filter, WorkList, WorkState};
use super::overview::Overview;
use super::selection::Selection;
use super::target::Target;
use super::viewer::Viewer;
use super::work::WorkReport;
use crate::api::status::Status;
use crate::explain::{Access, Estimates, Queues, Reader, Scene};
use crate::facts::{DEEPEST, Facts};
use crate::kueue::submission::Submission;
use crate::usage::Experience;

#[derive(Clone, Serialize, Deserialize)]
pub struct Question {
    pub namespace: String,
    /// In Unix seconds.
    pub now: i64,
    pub topic: Topic,
    /// Of the work in a list or a queue, or of the queues in an overview.
    #[serde(default)]
    pub selection: Option<Selection>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Topic {
    Overview,
    ClusterQueue(String),
    Cohort(String),
    List(Filter),
    /// It comes with the work and its owners, since what has ended or names no queue is not watched.
    Work(Target, Vec<DynamicObject>),
    Draft(Box<Draft>),
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    /// With the add-on's status, as far as the reader may see that.
    Overview(Box<Overview>, Option<Box<Status>>),
    Detail(Box<Detail>),
    List(WorkList),
    Work(Box<WorkReport>),
}

impl Report {
    /// What `-o json` prints.
    pub fn body(&self) -> impl Serialize {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Body<'a> {
            Overview(&'a Overview),
            Detail(&'a Detail),
            List(&'a WorkList),
            Work(&'a WorkReport),
        }
        match self {
            Self::Overview(overview, _) => Body::Overview(overview),
            Self::Detail(detail) => Body::Detail(detail),
            Self::List(list) => Body::List(list),
            Self::Work(work) => Body::Work(work),
        }
    }

    /// An older operator knows no selection.
    pub fn ignores_selection(&self) -> bool {
        match self {
            Self::Overview(overview, _) => overview.page.is_none(),
            Self::Detail(detail) => detail.page.is_none(),
            Self::List(list) => list.page.is_none(),
            Self::Work(_) => false,
        }
    }

    pub fn missing(&self) -> Option<&str> {
        match self {
            Self::Overview(overview, _) => overview.missing.as_deref(),
            Self::Detail(detail) => detail.missing.as_deref(),
            Self::List(list) => list.missing.as_deref(),
            Self::Work(work) => work.why.missing.as_deref(),
        }
    }
}

/// What is known, and how much of that the one who asks may hear.
pub struct Standpoint<'a> {
    pub facts: &'a Facts,
    /// `None` for no estimates.
    pub experience: Option<&'a Experience>,
    pub status: Option<&'a Status>,
    pub access: Access,
    pub unqueued_namespaces: BTreeSet<String>,
    /// If not, names come only from the question's namespace.
    pub sees_all_names: bool,
    pub missing: Option<&'a str>,
}

impl Question {
    /// The operator keeps none of that.
    pub fn is_about_ended_work(&self) -> bool {
        matches!(self.topic, Topic::List(Filter { state: Some(WorkState::Ended), .. }))
    }

    pub fn is_about_work(&self) -> bool {
        !matches!(self.topic, Topic::Overview)
    }

    /// Whether its answer is to have estimates. One that is asked for another time than `clock` only tells a watch what has changed.
    pub fn wants_estimates(&self, facts: &Facts, clock: i64) -> bool {
        let has_waiting =
            || matches!(self.topic, Topic::Draft(_)) || facts.workloads.iter().any(|own| own.reservation.is_none());
        self.is_about_work() && self.now.abs_diff(clock) < 86_400 && has_waiting()
    }

    /// The error says what to ask instead.
    pub fn answer(&self, from: Standpoint<'_>) -> Result<Report, String> {
        let facts = self.with_own_objects(from.facts);
        let namespace = self.namespace.as_str();
        let scene = &Scene::new(Queues::new(&facts, from.access, from.unqueued_namespaces, self.now));
        let reader = Reader { queues: &scene.queues, namespace: (!from.sees_all_names).then_some(namespace) };
        let estimates = from.experience.map(Estimates::new);
        let viewer = Viewer {
            scene,
            reader,
            estimates: estimates.as_ref(),
            selection: self.selection.as_ref(),
            missing: from.missing,
            now: self.now,
        };
        Ok(match &self.topic {
            Topic::Overview => {
                // Its message and its warnings may name anyone's work.
                let status = if from.sees_all_names { from.status.cloned().map(Box::new) } else { None };
                Report::Overview(Overview::of(viewer, from.status.and_then(|status| status.phase)).into(), status)
            }
            Topic::ClusterQueue(name) => Report::Detail(Detail::of_queue(viewer, name)?.into()),
            Topic::Cohort(name) => Report::Detail(Detail::of_cohort(viewer, name)?.into()),
            Topic::List(filter) => Report::List(WorkList::of(viewer, namespace, filter)),
            Topic::Work(target, _) => Report::Work(WorkReport::of(viewer, &target.find(&facts, namespace)?).into()),
            Topic::Draft(draft) => Report::Work(draft.report(viewer)?.into()),
        })
    }

    /// Whatever the objects say, they are put into the question's namespace.
    fn with_own_objects<'f>(&self, facts: &'f Facts) -> Cow<'f, Facts> {
        let mut facts = Cow::Borrowed(facts);
        match &self.topic {
            Topic::Work(_, objects) => {
                for work in objects.iter().take(DEEPEST).filter_map(Submission::of_any_kind) {
                    let work = Submission { namespace: self.namespace.clone(), ..work };
                    facts.to_mut().submissions.retain(|known| known.subject() != work.subject());
                    facts.to_mut().submissions.push(Arc::new(work));
                }
            }
            Topic::Draft(draft) => draft.add_to(facts.to_mut(), &self.namespace, self.now),
            _ => {}
        }
        facts
    }
}
