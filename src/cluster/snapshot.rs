//! Facts gathered into one consistent view.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;

use super::own::{CertificateSecret, InstallationRecord, RecordHead, SavedState, Webhook, WebhookConfiguration};
use crate::api::spec::Marks;
use crate::api::{self, Addon};
use crate::capacity::Fleet;
use crate::facts::Facts;
use crate::object::Key;
use crate::plan::Inputs;
use crate::settings::Settings;
use crate::state::{Installation, State};

#[derive(Default)]
pub struct Snapshot {
    pub facts: Facts,
    pub addon: Option<Arc<Addon>>,
    pub addon_marks: Marks,
    /// Of the queue objects.
    pub marks: BTreeMap<Key, Marks>,
    pub saved: Option<Arc<SavedState>>,
    pub record: Option<Arc<RecordHead>>,
    pub installation_records: Vec<Arc<InstallationRecord>>,
    /// As the add-on's CRD gives it.
    pub operator_namespace: Option<String>,
    pub certificate: Option<Arc<CertificateSecret>>,
    pub webhook_configurations: Vec<Arc<WebhookConfiguration>>,
}

static NO_STATE: LazyLock<State> = LazyLock::new(State::default);

impl Snapshot {
    /// What a plan works from. A state that cannot be read counts as none.
    pub fn inputs<'a>(&'a self, installation: &'a Installation, is_annotated: impl Fn(&str) -> bool) -> Inputs<'a> {
        Inputs {
            installation,
            state: self.state().unwrap_or(&NO_STATE),
            facts: &self.facts,
            now: Timestamp::now(),
            is_forced: is_annotated(api::FORCE_CHANGE),
            is_adopting: is_annotated(api::ADOPT),
        }
    }

    /// The operator's state, or why it cannot be read. None stored is the empty state.
    pub fn state(&self) -> Result<&State, &str> {
        self.saved.as_ref().map_or(Ok(&NO_STATE), |saved| saved.state.as_ref().map_err(String::as_str))
    }

    /// Those of the spec last accepted.
    pub fn settings(&self) -> Option<&Settings> {
        Some(self.state().ok()?.decisions.accepted.as_ref()?.settings())
    }

    pub fn is_paused(&self) -> bool {
        self.addon.as_ref().is_some_and(|addon| addon.is_paused())
    }

    pub fn webhooks(&self) -> impl Iterator<Item = &Webhook> {
        self.webhook_configurations.iter().flat_map(|configuration| &configuration.webhooks)
    }

    pub(super) fn fleet(&mut self) -> &mut Fleet {
        self.facts.fleet.get_or_insert_default()
    }
}
