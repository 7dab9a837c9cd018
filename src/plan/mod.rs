//! The one function behind the CLI, the webhook and the reconciler:
//!
//! ```text
//! plan(document, installation + state + facts) -> findings + what should exist + next state
//! ```
//!
//! It has no client, clock or async, so the three cannot disagree.

mod ceiling;
pub mod changes;
mod cohort;
mod drain;
mod existing;
mod finding;
pub mod installation;
mod models;
pub mod names;
mod placement;
mod quota;
mod render;
mod running_work;
mod settings;
mod setup;
mod shape;
pub mod state;
mod supports;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

pub use drain::Latecomer;
pub use finding::{Field, Finding, Findings, Reason, Step};
pub use installation::Installation;
pub use settings::Options;
pub use state::State;

use self::ceiling::Ceilings;
use self::render::Queues;
use self::settings::Settings;
use crate::api::status::Capacity;
use crate::api::{Bound, Integration};
use crate::facts::Facts;
use crate::kueue::{DEFAULT_QUEUE, Mode, Setup};
use crate::object::{Key, Kind, Manifest};
use crate::text;

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub installation: &'a Installation,
    pub state: &'a State,
    pub facts: &'a Facts,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub findings: Findings,
    pub unchecked: Vec<Unchecked>,
    pub capacity: Capacity,
    /// What to know about the ceiling's sources. These are among the warnings too.
    pub cautions: Vec<String>,
    pub options: Options,
    /// What should exist, if the plan is accepted.
    pub desired: Desired,
    /// What to remember, if the plan is accepted.
    pub state: State,
}

#[derive(Clone, Debug, Default)]
pub struct Desired {
    /// `None` if Kueue is not the operator's to change, and only the queues are kept.
    pub kueue: Option<Setup>,
    /// Flavors and queues, in the order in which they are applied.
    pub queues: Vec<Arc<Manifest>>,
    /// Queues that stay as they were, until their work is done. They take the place of a queue of
    /// the same key.
    pub draining: Vec<Arc<Manifest>>,
    /// What is to be deleted, in order. A rebound LocalQueue is here and in `queues`.
    pub obsolete: Vec<Key>,
    /// The LocalQueues that come and go with other people's work. The phase does not depend on them.
    pub automatic: BTreeSet<Key>,
    pub latecomers: Vec<Latecomer>,
    pub gpu_quota: Bound,
    /// Whether the plan changes as workloads finish.
    pub follows_workloads: bool,
}

/// Checks that were skipped for want of facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unchecked {
    Capacity,
    Namespaces,
    Crds,
    Kueue,
    /// What is in force could not be read, so the spec is judged as new.
    State,
}

/// What each step of a plan works from.
struct Planner<'a> {
    installation: &'a Installation,
    state: &'a State,
    facts: &'a Facts,
    settings: &'a Settings,
    /// The settings in force, which tell what this spec adds or raises.
    accepted: Option<&'a Settings>,
    /// Whether this spec is another than the one in force.
    is_change: bool,
}

impl Planner<'_> {
    /// "cluster prod", for messages.
    fn cluster(&self) -> String {
        let name = self.installation.cluster_name.as_ref().or(self.settings.cluster_name.as_ref());
        name.map_or_else(|| "this cluster".to_owned(), |name| format!("cluster {}", text::name(name)))
    }

    /// The kinds that Kueue queues now.
    fn running_integrations(&self) -> BTreeSet<Integration> {
        let running = self.facts.configuration().map(|(_, running)| running.integrations());
        running.or_else(|| self.accepted.map(Settings::integrations)).unwrap_or_default()
    }

    /// The kinds that Kueue queues once this spec is in force.
    fn integrations(&self) -> BTreeSet<Integration> {
        match self.installation.kueue.mode {
            Mode::Install => self.settings.integrations(),
            Mode::Existing => self.running_integrations(),
        }
    }

    /// The namespaces whose `default` LocalQueue takes unlabelled work. An automatic one does not.
    fn capturing_namespaces(&self, queues: &Queues) -> BTreeSet<String> {
        let live = self.facts.of_kind(Kind::LocalQueue).filter(|live| !live.is_automatic()).map(|live| &live.key);
        let declared = queues.local.keys().filter(|key| !queues.automatic.contains(key));
        declared.chain(live).filter(|key| key.name == DEFAULT_QUEUE).map(|key| key.namespace.clone()).collect()
    }
}

/// Whether, with the spec in force, a model that names this ClusterQueue gets a LocalQueue for it.
pub fn makes_local_queue(state: &State, installation: &Installation, queue: &str) -> bool {
    state.accepted.as_ref().map(|accepted| Settings::read(accepted, &mut Findings::default())).is_some_and(|settings| {
        settings.cluster_queues.iter().any(|declared| declared.name == queue)
            && models::gets_local_queue(&settings, installation.kueue.mode, queue)
    })
}

pub fn plan(document: &Value, inputs: Inputs<'_>) -> Plan {
    let Inputs { installation, state, facts } = inputs;
    let mut findings = Findings::default();
    let settings = Settings::read(document, &mut findings);
    let earlier = state
        .accepted
        .as_ref()
        .filter(|accepted| *accepted != document)
        .map(|accepted| Settings::read(accepted, &mut Findings::default()));
    let accepted = state.accepted.as_ref().map(|_| earlier.as_ref().unwrap_or(&settings));
    let is_change = earlier.is_some() || accepted.is_none();
    let planner = Planner { installation, state, facts, settings: &settings, accepted, is_change };
    let mut next = State { accepted: Some(document.clone()), is_uninstalling: false, ..state.clone() };

    let ceilings = Ceilings::find(&planner, &mut next);
    let gpu_quota = quota::check(&planner, &ceilings, &mut findings);
    let mut queues = render::queues(&planner, &ceilings);
    placement::drop_misfits(&planner, &mut queues, &mut findings);
    placement::add_selected(&planner, &mut queues, &mut findings);
    placement::warn_of_dead_ends(&planner, &queues, &mut findings);
    let follows_automatic = models::add_local_queues(&planner, &mut queues);
    models::refuse_what_is_in_use(&planner, &queues, &mut findings);
    let mut drain = drain::find(&planner, &queues, &mut next, &mut findings);
    cohort::share_difference(&planner, &ceilings, [&mut queues, &mut drain.queues], &mut findings);
    quota::warn_of_usage(&planner, &queues, &mut findings);
    let kueue = setup::plan(&planner, &ceilings, &queues, &drain.integrations, &mut next, &mut findings);

    findings.sort();
    let desired = Desired {
        kueue,
        automatic: queues
            .automatic
            .iter()
            .chain(
                facts
                    .of_kind(Kind::LocalQueue)
                    .filter(|live| live.is_automatic() && !queues.contains(&live.key))
                    .map(|live| &live.key),
            )
            .cloned()
            .collect(),
        queues: queues.manifests(),
        draining: drain.queues.manifests(),
        obsolete: drain.obsolete,
        latecomers: drain.latecomers,
        gpu_quota,
        follows_workloads: follows_automatic
            || findings.refusals.iter().chain(&findings.warnings).any(|finding| finding.reason.follows_work()),
    };
    Plan {
        findings,
        unchecked: unchecked(facts),
        capacity: ceilings.report(),
        cautions: ceilings.cautions,
        options: settings.options.clone(),
        desired,
        state: next,
    }
}

fn unchecked(facts: &Facts) -> Vec<Unchecked> {
    let known = [
        (Unchecked::Capacity, facts.fleet.is_some()),
        (Unchecked::Namespaces, facts.namespaces.is_some()),
        (Unchecked::Crds, facts.crds.is_some()),
        (Unchecked::Kueue, facts.knows_kueue),
    ];
    known.into_iter().filter(|(_, is_known)| !is_known).map(|(check, _)| check).collect()
}

impl Plan {
    pub fn is_accepted(&self) -> bool {
        self.findings.refusals.is_empty()
    }
}

/// The verdict on the stored add-on, and the plan that the operator acts on.
pub struct Decision {
    pub candidate: Plan,
    /// The spec last accepted, planned again, if the candidate does not take its place.
    fallback: Option<Plan>,
    is_adopted: bool,
}

impl Decision {
    /// With `may_adopt` false the candidate is only judged.
    pub fn make(document: &Value, inputs: Inputs<'_>, may_adopt: bool) -> Self {
        let candidate = plan(document, inputs);
        let is_adopted = may_adopt && candidate.is_accepted() && !candidate.options.is_dry_run;
        // After a rollback of the operator, the accepted spec may use fields that this release lacks.
        let is_understood =
            |plan: &Plan| !plan.findings.refusals.iter().any(|finding| finding.reason.is_fault_of_spec());
        let fallback = inputs
            .state
            .accepted
            .as_ref()
            .filter(|_| !is_adopted)
            .map(|accepted| plan(accepted, inputs))
            .filter(is_understood);
        Self { candidate, fallback, is_adopted }
    }

    pub fn in_force(&self) -> Option<&Plan> {
        if self.is_adopted { Some(&self.candidate) } else { self.fallback.as_ref() }
    }

    pub fn follows_workloads(&self) -> bool {
        self.fallback.iter().chain([&self.candidate]).any(|plan| plan.desired.follows_workloads)
    }

    /// What to remember. The survey behind a refusal is kept too, so that a failed read cannot lift it.
    pub fn next_state(&self, current: &State) -> State {
        let mut next = self.in_force().map_or(current, |plan| &plan.state).clone();
        next.capacity.extend(self.candidate.state.capacity.clone());
        next
    }
}
