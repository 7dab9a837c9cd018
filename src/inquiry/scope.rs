//! The queues and their work, as far as the user may read them. It stands in for an operator that does not answer.

use std::collections::BTreeSet;

use jiff::Timestamp;
use kube::Client;

use super::error::Error;
use crate::base::text;
use crate::cluster::{self, Snapshot, Source};
use crate::explain::Access;
use crate::state::Installation;
use crate::usage::Experience;
use crate::view::{Question, Report, Standpoint};

pub struct Scope {
    installation: Installation,
    pub access: Access,
    namespace: String,
    experience: Experience,
    /// If not, the experience was not read.
    is_for_work: bool,
    /// The sources that the user may read.
    pub sources: Vec<Source>,
    /// What the user's rights leave out, in a sentence.
    missing: Option<String>,
}

impl Scope {
    pub async fn read(client: &Client, question: &Question) -> Result<(Self, Snapshot), Error> {
        let namespace = &question.namespace;
        let published = cluster::find_installation(client, None).await.unwrap_or_default();
        let installation = if let [only] = &published[..] { only.clone() } else { Installation::default() };
        let for_question = |sources: Vec<Source>| -> Vec<Source> {
            if question.is_about_ended_work() { sources.into_iter().map(Source::with_ended).collect() } else { sources }
        };

        let mut sources = for_question(Source::for_queues(&installation));
        let (mut snapshot, mut forbidden) = cluster::list(client, &sources).await?;
        let lacks = |forbidden: &[Source], kinds: &[&str]| {
            forbidden.iter().any(|source| kinds.iter().any(|kind| source.is(kind)))
        };
        let own = ["Workload", "LocalQueue"];
        // In install mode nobody is given that ConfigMap, and the manager has the same keys.
        let unseen: BTreeSet<_> =
            forbidden.iter().filter(|source| !source.is("ConfigMap")).map(ToString::to_string).collect();
        let mut access = if unseen.is_empty() { Access::Cluster } else { Access::Queues };
        if lacks(&forbidden, &own) || lacks(&forbidden, &["ClusterQueue"]) {
            sources = for_question(Source::for_namespace(namespace));
            (snapshot, forbidden) = cluster::list(client, &sources).await?;
            access = if lacks(&forbidden, &own) { Access::Submissions } else { Access::Namespace };
        }
        sources.retain(|source| !forbidden.iter().any(|other| other.query == source.query));

        let experience = match installation.namespace.as_deref() {
            Some(home) if access >= Access::Queues && question.is_about_work() => {
                cluster::record::experience(client, home).await.ok()
            }
            _ => None,
        };
        let scope = Self {
            installation,
            access,
            namespace: namespace.clone(),
            experience: experience.unwrap_or_else(Experience::unread),
            is_for_work: question.is_about_work(),
            sources,
            missing: missing(access, question, &unseen),
        };
        Ok((scope, snapshot))
    }

    pub fn covers(&self, question: &Question) -> bool {
        (self.is_for_work || !question.is_about_work())
            && (self.access >= Access::Queues || self.namespace == question.namespace)
    }

    pub fn answer(&self, snapshot: &Snapshot, question: &Question) -> Result<Report, Error> {
        let standpoint = Standpoint {
            facts: &snapshot.facts,
            experience: question
                .wants_estimates(&snapshot.facts, Timestamp::now().as_second())
                .then_some(&self.experience),
            status: snapshot.addon.as_ref().map(|addon| &addon.status),
            access: self.access,
            unqueued_namespaces: self.installation.unqueued_namespaces(),
            sees_all_names: true,
            missing: self.missing.as_deref(),
        };
        question.answer(standpoint).map_err(Error::Cluster)
    }
}

fn missing(access: Access, question: &Question, unseen: &BTreeSet<String>) -> Option<String> {
    let namespace = &question.namespace;
    match access {
        Access::Cluster => None,
        Access::Queues => Some(format!(
            "You may not list {}, so some causes and names may be left out. The ClusterRole workload-queueing-reader has them.",
            text::list(unseen)
        )),
        Access::Namespace if question.is_about_ended_work() => Some(format!("Only namespace {namespace} is shown.")),
        Access::Namespace => Some(format!(
            "Only namespace {namespace} is shown. Quotas and places in line need an answer from the operator, or the ClusterRole workload-queueing-reader."
        )),
        Access::Submissions => Some(format!(
            "You may not list localqueues and workloads in namespace {namespace}. Name your own with -n, or ask for the ClusterRole workload-queueing-user there."
        )),
    }
}
