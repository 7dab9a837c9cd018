//! One source's projections, by namespace and name.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use kube::api::{DynamicObject, ObjectMeta};

use super::projection::{Arrival, News, Projection};
use super::query::Query;
use super::snapshot::Snapshot;

/// A [`Table`] of any projection.
pub trait Rows: Send {
    /// Takes the object as it now is. `is_deleted` says that this is its last state.
    fn put(&mut self, query: &Query, object: &DynamicObject, is_deleted: bool, news: &mut News);

    /// A relist marks and sweeps in place, so that it does not hold two copies.
    fn begin_list(&mut self);

    /// Drops what no list or watch has brought since [`Self::begin_list`].
    fn end_list(&mut self, news: &mut News);

    fn get(&self, namespace: &str, name: &str) -> Option<Arc<dyn Any + Send + Sync>>;

    fn add_to(&self, query: &Query, snapshot: &mut Snapshot);
}

pub struct Table<T> {
    rows: BTreeMap<Box<str>, Row<T>>,
    /// The newest resource version that the watch has delivered.
    watched_to: u64,
}

struct Row<T> {
    value: Arc<T>,
    version: u64,
    is_confirmed: bool,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), watched_to: 0 }
    }
}

impl<T: Projection> Rows for Table<T> {
    fn put(&mut self, query: &Query, object: &DynamicObject, is_deleted: bool, news: &mut News) {
        let ObjectMeta { namespace, name, resource_version, .. } = &object.metadata;
        let path = path(namespace.as_deref().unwrap_or_default(), name.as_deref().unwrap_or_default());
        // Within one kind, the API server hands out resource versions as growing numbers.
        let version: u64 = resource_version.as_deref().and_then(|version| version.parse().ok()).unwrap_or_default();
        let row = self.rows.get(&path);
        let is_stale = match news.arrival {
            Arrival::Listed | Arrival::Watched => {
                self.watched_to = self.watched_to.max(version);
                false
            }
            // The watch has passed it, and may have brought its deletion.
            Arrival::Applied | Arrival::Written => {
                version <= self.watched_to && row.is_none_or(|row| row.version != version)
            }
        };
        if is_stale || row.is_some_and(|row| row.version > version) {
            return;
        }
        let (old, new) = (row.map(|row| &*row.value), if is_deleted { None } else { T::read(object, query) });
        T::follow(old, new.as_ref(), news);
        let new = new.filter(T::is_kept);
        news.is_change |= old != new.as_ref();
        match new {
            Some(new) => self.rows.insert(path, Row { value: Arc::new(new), version, is_confirmed: true }),
            None => self.rows.remove(&path),
        };
    }

    fn begin_list(&mut self) {
        self.rows.values_mut().for_each(|row| (row.is_confirmed, row.version) = (false, 0));
        self.watched_to = 0;
    }

    fn end_list(&mut self, news: &mut News) {
        for (_, row) in self.rows.extract_if(.., |_, row| !row.is_confirmed) {
            T::follow(Some(&row.value), None, news);
            news.is_change = true;
        }
    }

    fn get(&self, namespace: &str, name: &str) -> Option<Arc<dyn Any + Send + Sync>> {
        Some(self.rows.get(&path(namespace, name))?.value.clone())
    }

    fn add_to(&self, query: &Query, snapshot: &mut Snapshot) {
        T::mark_known(query, snapshot);
        self.rows.values().for_each(|row| row.value.clone().add_to(snapshot));
    }
}

fn path(namespace: &str, name: &str) -> Box<str> {
    format!("{namespace}/{name}").into()
}
