//! What someone asks about.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::api::Integration;
use crate::base::{names, text};
use crate::facts::Facts;
use crate::kueue::submission::{CRON_JOB, Subject, Submission};
use crate::kueue::workload::Workload;

const WORKLOAD: &str = "Workload";
const SHORT_NAMES: [(&str, &str); 7] = [
    ("cj", "cronjob"),
    ("cq", "clusterqueue"),
    ("deploy", "deployment"),
    ("sts", "statefulset"),
    ("po", "pod"),
    ("wl", "workload"),
    ("lws", "leaderworkerset"),
];

/// `KIND/NAME`, as kubectl takes it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Target {
    pub kind: TargetKind,
    pub name: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TargetKind {
    Work(Integration),
    Workload,
    CronJob,
    ClusterQueue,
    Cohort,
}

impl TargetKind {
    fn all() -> impl Iterator<Item = Self> {
        Integration::ALL.map(Self::Work).into_iter().chain([
            Self::CronJob,
            Self::Workload,
            Self::ClusterQueue,
            Self::Cohort,
        ])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Work(integration) => integration.kind(),
            Self::Workload => WORKLOAD,
            Self::CronJob => CRON_JOB,
            Self::ClusterQueue => "ClusterQueue",
            Self::Cohort => "Cohort",
        }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let (kind, name) =
            written.split_once('/').ok_or("write KIND/NAME, such as job/train; wq why takes a file with -f")?;
        let kind = kind.split('.').next().unwrap_or_default().to_lowercase();
        let kind = SHORT_NAMES
            .into_iter()
            .find(|(short, _)| *short == kind)
            .map_or(kind.trim_end_matches('s'), |(_, long)| long);
        let Some(kind) = TargetKind::all().find(|known| known.name().eq_ignore_ascii_case(kind)) else {
            let kinds: Vec<_> = TargetKind::all().map(|known| known.name().to_lowercase()).collect();
            return Err(format!(
                "that kind is never queued; use {}. wq why takes a file with -f, and wq list a LocalQueue with --queue",
                kinds.join(", ")
            ));
        };
        if !names::is_object_name(name) {
            return Err("the name must be lower-case letters, digits, '-' and '.'".to_owned());
        }
        Ok(Self { kind, name: name.to_owned() })
    }
}

pub enum Found<'a> {
    Submission(&'a Submission),
    Workload(&'a Workload),
}

impl Target {
    /// The error says what to try instead.
    pub(super) fn find<'a>(&self, facts: &'a Facts, namespace: &str) -> Result<(Subject<'a>, Found<'a>), String> {
        let wanted = Subject { kind: self.kind.name(), namespace, name: &self.name };
        let submissions = facts.submissions.iter().map(|work| (work.subject(), Found::Submission(work)));
        let workloads = facts
            .workloads
            .iter()
            .map(|own| (Subject { kind: WORKLOAD, namespace: &own.namespace, name: &own.name }, Found::Workload(own)));
        let peers = submissions
            .chain(workloads)
            .filter(|(subject, _)| (subject.kind, subject.namespace) == (wanted.kind, namespace));
        peers.clone().find(|(subject, _)| subject.name == self.name).ok_or_else(|| {
            let fix = match text::nearest(&self.name, peers.map(|(subject, _)| subject.name)) {
                Some(name) => format!("did you mean {}?", text::name(name)),
                None => "check the name and -n".to_owned(),
            };
            let or_finished = if self.kind == TargetKind::Workload { ", or it has finished" } else { "" };
            format!("there is no {wanted}{or_finished}; {fix}")
        })
    }
}
