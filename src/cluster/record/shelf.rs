//! Lists the record's ConfigMaps, and reads one.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ListParams;
use kube::{Api, Client, ResourceExt};
use serde::de::DeserializeOwned;

use crate::base::versioned::DecodeError;
use crate::cluster::request::{CallError, call};
use crate::usage::stored::{self, Contents, File};

pub struct Shelf {
    pub config_maps: Api<ConfigMap>,
}

/// One ConfigMap, as it was read.
pub struct Found<T> {
    pub object: ConfigMap,
    pub contents: Result<T, DecodeError>,
}

impl<T> Found<T> {
    /// Now or once, so that something is missing from it.
    pub fn is_damaged(&self) -> bool {
        self.contents.is_err() || self.object.binary_data.iter().any(|files| files.contains_key(stored::DAMAGED_FILE))
    }
}

impl Shelf {
    pub fn new(client: &Client, namespace: &str) -> Self {
        Self { config_maps: Api::namespaced(client.clone(), namespace) }
    }

    pub async fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<Found<T>>, CallError> {
        let object = call(format!("read ConfigMap {name}"), self.config_maps.get_opt(name)).await?;
        Ok(object.map(|object| {
            let bytes = object.binary_data.as_ref().and_then(|files| files.get(stored::FILE));
            Found { contents: stored::decode(bytes.map_or(&[], |bytes| &bytes.0)), object }
        }))
    }

    /// A file whose annotation is lost may have anything in it.
    pub async fn index(&self) -> Result<BTreeMap<File, Contents>, CallError> {
        let params = ListParams::default().labels(stored::LABEL);
        let listed = call("list the record's ConfigMaps", self.config_maps.list_metadata(&params)).await?;
        let entries = listed.iter().filter_map(|object| {
            let unknown = Contents { through: 0, bytes: 0, covers: i64::MIN..i64::MAX };
            Some((File::named(&object.name_any())?, stored::contents(object.annotations()).unwrap_or(unknown)))
        });
        Ok(entries.collect())
    }
}
