//! Something to read: what to ask for, what to make of it, and how much depends on it.

use std::fmt;

use super::projection::Projection;
use super::query::Query;
use super::snapshot::Snapshot;
use super::table::{Rows, Table};
use crate::capacity::SourceKind;
use crate::state;

#[derive(Clone)]
pub struct Source {
    pub query: Query,
    pub(super) role: Role,
    pub(super) new_table: fn() -> Box<dyn Rows>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Nothing is planned without it.
    Essential,
    /// A part of the ceiling, which is remembered while it cannot be read.
    Ceiling(SourceKind),
    /// Essential too, but it changes all the time, and a plan seldom depends on it.
    Work,
    /// The work of another project, whose broken CRD must not stop the operator. What was last read stands.
    ForeignWork,
    /// It only adds to a message.
    Hint,
}

impl Role {
    /// Whether there is no snapshot while it cannot be read.
    pub fn is_required(self) -> bool {
        matches!(self, Self::Essential | Self::Work)
    }

    pub fn is_optional(self) -> bool {
        matches!(self, Self::ForeignWork | Self::Hint)
    }

    /// Whether tenants can change it at will, as they can all that Kubernetes' role `edit` covers.
    pub fn is_busy(self) -> bool {
        self == Self::Work || self.is_optional()
    }
}

impl Source {
    pub(super) fn new<T: Projection>(query: Query, role: Role) -> Self {
        Self { query, role, new_table: || Box::new(Table::<T>::default()) }
    }

    pub(super) fn essential<T: Projection>(query: Query) -> Self {
        Self::new::<T>(query, Role::Essential)
    }

    #[must_use]
    pub fn within(self, namespace: &str) -> Self {
        Self { query: self.query.within(namespace), ..self }
    }

    /// With the work that has ended, too.
    #[must_use]
    pub fn with_ended(mut self) -> Self {
        self.query.keeps_ended = true;
        self
    }

    pub fn is(&self, kind: &str) -> bool {
        self.query.kind == kind
    }

    pub fn is_state(&self) -> bool {
        self.query.name.as_deref() == Some(state::CONFIG_MAP)
    }

    /// Says in the snapshot that it cannot be read.
    pub(super) fn note_unread(&self, why: &str, snapshot: &mut Snapshot) {
        if let Role::Ceiling(kind) = self.role {
            snapshot.fleet().unread.entry(kind).or_insert_with(|| format!("{self} cannot be read ({why})"));
        } else {
            snapshot.facts.unread.insert(self.to_string(), why.to_owned());
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.query.fmt(f)
    }
}
