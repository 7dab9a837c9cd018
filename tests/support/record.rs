//! The record of runs: as `wq` reports it, and as it is stored.

pub use sandbox::record::{gunzipped, gzipped};

use super::*;

/// Early enough for any test, even across a month's end.
pub const LATELY: &str = "--since 3d";

pub fn second(time: &Value) -> i64 {
    time.text().parse::<jiff::Timestamp>().unwrap().as_second()
}

impl Cluster {
    /// Null while there is no report to give.
    pub fn report(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run("wq", &format!("{arguments} -o json"), "").stdout).unwrap_or_default()
    }

    /// The first recorded run of this work that has one of these outcomes.
    #[track_caller]
    pub fn await_run(&self, name: &str, outcomes: &str) -> Value {
        let mut found = None;
        eventually(&format!("{name} is recorded as {outcomes}"), || {
            let history = self.report(&format!("history {LATELY}"));
            found = history["runs"]
                .items()
                .iter()
                .find(|run| run["name"] == name && outcomes.contains(run["outcome"].text()))
                .cloned();
            found.is_some()
        });
        found.unwrap()
    }

    /// With its format and its `state`.
    pub fn ledger(&self) -> Value {
        eventually("there is a record", || self.has(CONFIG_MAP, RECORD));
        gunzipped(&self.get(CONFIG_MAP, RECORD)["binaryData"]["record.json.gz"])
    }

    /// Puts runs that have ended into the ledger, as a restored backup would, and waits until they are filed.
    pub fn backfill(&self, runs: &[Value]) {
        let mut ledger = self.ledger();
        let first = ledger["state"]["first"].clone();
        ledger["state"]["journal"].as_array_mut().unwrap().extend_from_slice(runs);
        self.patch(CONFIG_MAP, RECORD, &json!({"binaryData": {"record.json.gz": gzipped(&ledger)}}));
        eventually("they are filed", || self.ledger()["state"]["first"] != first);
    }
}

/// Each row as an object of text.
pub fn csv_rows(file: &str) -> Vec<Value> {
    let mut reader = csv::Reader::from_reader(file.as_bytes());
    reader.deserialize::<std::collections::BTreeMap<String, String>>().map(|row| json!(row.unwrap())).collect()
}
