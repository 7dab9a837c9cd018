//! Writes the record's ConfigMaps. Each write names the version that it read, which fences off a deposed leader.

use std::ops::Range;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube::api::{DeleteParams, ObjectMeta, PostParams};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tracing::warn;

use crate::api;
use crate::base::versioned::DecodeError;
use crate::base::{calendar, text};
use crate::cluster::record::{Found, Shelf};
use crate::cluster::{CallError, Snapshot};
use crate::operator::runtime::{Context, ignore_missing};
use crate::usage::stored::{self, Contents, File, Filed, Summary};
use crate::usage::{Ledger, Run, Totals};

/// Beside what is kept of a damaged file, the new one must fit too.
const MOST_DAMAGED_BYTES: usize = 400_000;

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error(transparent)]
    Call(#[from] CallError),
    #[error("ConfigMap {0} is left as it is")]
    Newer(String, #[source] DecodeError),
}

impl WriteError {
    pub fn is_too_large(&self) -> bool {
        matches!(self, Self::Call(error) if error.code() == Some(413) || text::causes(error).contains("Too long"))
    }

    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Call(error) if error.is_conflict())
    }
}

pub struct Head {
    pub ledger: Ledger,
    /// Without the ledger's own bytes.
    object: ConfigMap,
    /// Whether `ledger` is what the object holds, and not a new one.
    is_stored: bool,
    /// Whether the watch has brought the object.
    was_seen: bool,
}

impl Head {
    pub fn is_stored(&self) -> bool {
        self.is_stored
    }

    /// Whether someone else has written or deleted it, as by restoring a backup.
    pub fn is_behind(&mut self, snapshot: &Snapshot) -> bool {
        let number = |version: Option<&String>| version.and_then(|version| version.parse::<u64>().ok());
        let Some(watched) = &snapshot.record else { return std::mem::take(&mut self.was_seen) };
        self.was_seen = true;
        number(watched.resource_version.as_ref()) > number(self.object.metadata.resource_version.as_ref())
    }
}

pub struct Files<'a> {
    context: &'a Context,
    shelf: Shelf,
}

impl<'a> Files<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, shelf: Shelf::new(&context.client, &context.config.namespace) }
    }

    pub async fn load(&self, zone: &str, now: i64) -> Result<Head, WriteError> {
        let (object, ledger) = self.open::<Ledger>(stored::LEDGER).await?;
        let is_stored = ledger.is_some();
        let ledger = match ledger {
            Some(ledger) => ledger,
            None => self.begin(object.resource_version().is_some(), zone, now).await?,
        };
        Ok(Head { ledger, object, is_stored, was_seen: false })
    }

    async fn begin(&self, is_damaged: bool, zone: &str, now: i64) -> Result<Ledger, CallError> {
        const LONGEST_PERIOD: usize = 31;
        let index = self.shelf.index().await?;
        let mut ledger =
            if is_damaged || !index.is_empty() { stored::ledger_after_loss(&index, now) } else { Ledger::begin(now) };
        zone.clone_into(&mut ledger.meters.time_zone);
        for date in ledger.days.clone().into_iter().rev().take(LONGEST_PERIOD) {
            if let Some(Found { contents: Ok(Filed { rows, .. }), .. }) =
                self.shelf.read(&File::Day(date).name()).await?
            {
                ledger.recall(date, &rows);
            }
        }
        Ok(ledger)
    }

    /// Returns its size.
    pub async fn save(&self, head: &mut Head, ledger: Ledger) -> Result<usize, CallError> {
        let bytes = stored::encode(&ledger);
        let size = bytes.len();
        let summary = stored::encode(&Summary { settled: ledger.settled, meters: ledger.read_meters() });
        let mut object = head.object.clone();
        object.binary_data.get_or_insert_default().insert(stored::SUMMARY_FILE.to_owned(), ByteString(summary));
        head.object = self.write(object, bytes).await?;
        head.ledger = ledger;
        head.is_stored = true;
        Ok(size)
    }

    /// Empties the journal into the days' totals and the parts, and then drops what is no longer kept.
    pub async fn file(&self, head: &mut Head) -> Result<(), WriteError> {
        let mut ledger = head.ledger.clone();
        let zone = ledger.meters.zone();
        for (date, additions) in stored::by_day(&head.ledger) {
            let (mut object, totals) = self.open::<Filed<Totals>>(&File::Day(date).name()).await?;
            note_loss(&mut object, ledger.days.contains(&date));
            let mut totals = totals.unwrap_or_default();
            totals.add(&additions);
            self.write_filed(object, &totals, calendar::start_of(date, &zone)..calendar::end_of(date, &zone)).await?;
            ledger.days.insert(date);
        }
        for (index, additions) in stored::by_part(&head.ledger) {
            let (mut object, part) = self.open::<Filed<Vec<Run>>>(&File::Part(index).name()).await?;
            note_loss(&mut object, stored::continues_part(&additions));
            let mut part = part.unwrap_or_default();
            part.add(&additions);
            let mut covers = part.covers();
            // What was damaged stays reported for the time that it covered.
            if let Some(Contents { covers: earlier, .. }) = stored::contents(object.annotations()) {
                covers = covers.start.min(earlier.start)..covers.end.max(earlier.end);
            }
            self.write_filed(object, &part, covers).await?;
        }
        let index = self.shelf.index().await?;
        let expired = stored::expired(&index, self.context.config.history_bytes, ledger.until);
        stored::note_filed(&mut ledger, &expired, &index);
        self.save(head, ledger).await?;
        for name in expired.into_iter().map(File::name) {
            let params = DeleteParams::default();
            let deletion = self.shelf.config_maps.delete(&name, &params);
            ignore_missing(self.context.writer().send(format!("delete ConfigMap {name}"), deletion).await)?;
        }
        Ok(())
    }

    /// The object to write a file to, and what is in it. Bytes that cannot be read are put aside in that object.
    async fn open<T: DeserializeOwned>(&self, name: &str) -> Result<(ConfigMap, Option<T>), WriteError> {
        let Some(Found { mut object, contents }) = self.shelf.read(name).await? else {
            let metadata = ObjectMeta { name: Some(name.to_owned()), ..ObjectMeta::default() };
            return Ok((ConfigMap { metadata, ..ConfigMap::default() }, None));
        };
        let files = object.binary_data.get_or_insert_default();
        let mut bytes = files.remove(stored::FILE).unwrap_or_default();
        match contents {
            Ok(contents) => Ok((object, Some(contents))),
            Err(newer @ DecodeError::Newer { .. }) => Err(WriteError::Newer(name.to_owned(), newer)),
            Err(damage) => {
                warn!(name, error = text::causes(&damage), "a part of the record of runs is damaged");
                bytes.0.truncate(MOST_DAMAGED_BYTES);
                files.insert(stored::DAMAGED_FILE.to_owned(), bytes);
                object.data = None;
                Ok((object, None))
            }
        }
    }

    async fn write_filed<T: Serialize>(
        &self,
        mut object: ConfigMap,
        filed: &Filed<T>,
        covers: Range<i64>,
    ) -> Result<(), CallError> {
        let bytes = stored::encode(filed);
        let contents = Contents { through: filed.through, bytes: bytes.len(), covers };
        object.annotations_mut().insert(stored::CONTENTS.to_owned(), json!(contents).to_string());
        self.write(object, bytes).await.map(drop)
    }

    /// Returns the object as it is then, without those bytes.
    async fn write(&self, mut object: ConfigMap, bytes: Vec<u8>) -> Result<ConfigMap, CallError> {
        object.labels_mut().insert(stored::LABEL.to_owned(), "true".to_owned());
        object.binary_data.get_or_insert_default().insert(stored::FILE.to_owned(), ByteString(bytes));
        let writer = self.context.writer();
        let config_maps = &self.shelf.config_maps;
        let name = object.name_any();
        let action = format!("write ConfigMap {name}");
        let params = PostParams { field_manager: Some(api::NAME.to_owned()), dry_run: false };
        let mut written = match object.resource_version() {
            Some(_) => writer.send(action, config_maps.replace(&name, &params, &object)).await?,
            None => writer.send(action, config_maps.create(&params, &object)).await?,
        };
        if let Some(files) = &mut written.binary_data {
            files.remove(stored::FILE);
        }
        Ok(written)
    }
}

/// A file that was deleted must not pass for whole once it is made anew.
fn note_loss(object: &mut ConfigMap, should_exist: bool) {
    if should_exist && object.resource_version().is_none() {
        object.binary_data = Some([(stored::DAMAGED_FILE.to_owned(), ByteString::default())].into());
    }
}
