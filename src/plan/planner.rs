//! What each stage of a plan works from.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::api::Integration;
use crate::base::text;
use crate::facts::{Facts, Lineage, Piece};
use crate::kueue::Mode;
use crate::object::Key;
use crate::settings::{Document, Settings};
use crate::state::{Decisions, Histories, Installation, State};

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub installation: &'a Installation,
    pub state: &'a State,
    pub facts: &'a Facts,
    pub now: Timestamp,
    /// Whether the add-on has [`FORCE_CHANGE`](crate::api::FORCE_CHANGE), so that other people's work refuses nothing.
    pub is_forced: bool,
    /// Whether it has [`ADOPT`](crate::api::ADOPT), so that it takes over what others made.
    pub is_adopting: bool,
}

/// A spec and the one in force, each with the quotas that its windows give at the time of the plan.
pub struct Specs<'a> {
    candidate: Cow<'a, Settings>,
    /// `None` unless it is another.
    accepted: Option<Cow<'a, Settings>>,
    is_change: bool,
}

impl<'a> Specs<'a> {
    pub fn new(document: &'a Arc<Document>, Inputs { state, now, .. }: Inputs<'a>) -> Self {
        let now = now.as_second();
        let (accepted, is_change) = match &state.decisions.accepted {
            Some(accepted) if Arc::ptr_eq(accepted, document) => (None, false),
            other => (other.as_ref().map(|accepted| accepted.settings().at(now)), true),
        };
        Self { candidate: document.settings().at(now), accepted, is_change }
    }
}

pub struct Planner<'a> {
    pub installation: &'a Installation,
    pub decisions: &'a Decisions,
    pub history: &'a Histories,
    pub facts: &'a Facts,
    pub now: Timestamp,
    pub is_forced: bool,
    pub is_adopting: bool,
    pub settings: &'a Settings,
    /// The settings in force, which tell what this spec adds or raises.
    pub accepted: Option<&'a Settings>,
    /// Whether this spec is another than the one in force.
    pub is_change: bool,
    // Most plans need none of these, and there may be a great deal of work.
    lineage: OnceCell<Lineage<'a>>,
    work: OnceCell<Vec<Piece<'a>>>,
    declared_before: OnceCell<BTreeSet<Key>>,
}

impl<'a> Planner<'a> {
    pub fn new(
        specs: &'a Specs<'a>,
        Inputs { installation, state, facts, now, is_forced, is_adopting }: Inputs<'a>,
    ) -> Self {
        Self {
            installation,
            decisions: &state.decisions,
            history: &state.capacity,
            facts,
            now,
            is_forced,
            is_adopting,
            settings: &specs.candidate,
            accepted: if specs.is_change { specs.accepted.as_deref() } else { Some(&specs.candidate) },
            is_change: specs.is_change,
            lineage: OnceCell::new(),
            work: OnceCell::new(),
            declared_before: OnceCell::new(),
        }
    }

    pub fn lineage(&self) -> &Lineage<'a> {
        self.lineage.get_or_init(|| Lineage::of(self.facts))
    }

    pub fn work(&self) -> &[Piece<'a>] {
        self.work.get_or_init(|| self.lineage().queued_work(self.facts, &self.installation.unqueued_namespaces()))
    }

    /// Whether the spec in force has an entry for it.
    pub fn was_declared(&self, key: &Key) -> bool {
        let keys = || self.accepted.into_iter().flat_map(Settings::entries).map(|entry| entry.key).collect();
        self.declared_before.get_or_init(keys).contains(key)
    }

    /// "cluster prod", for messages.
    pub fn cluster(&self) -> String {
        let name = self.installation.cluster_name.as_ref().or(self.settings.cluster_name.as_ref());
        name.map_or_else(|| "this cluster".to_owned(), |name| format!("cluster {}", text::name(name)))
    }

    /// The kinds that Kueue queues now.
    pub fn running_integrations(&self) -> BTreeSet<Integration> {
        self.facts.running_integrations().or_else(|| self.accepted.map(Settings::integrations)).unwrap_or_default()
    }

    /// The namespaces that Kueue queues now, if it says.
    pub fn running_namespaces(&self) -> Option<&'a LabelSelector> {
        self.facts.configuration()?.1.namespace_selector()
    }

    /// The kinds that Kueue queues once this spec is in force.
    pub fn integrations(&self) -> BTreeSet<Integration> {
        match self.installation.kueue.mode {
            Mode::Install => self.settings.integrations(),
            Mode::Existing => self.running_integrations(),
        }
    }
}
