//! What a cluster holds, and what the operator has written to it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use super::*;

fn is_of_record(entry: &Value) -> bool {
    entry["objectRef"]["name"].text().starts_with("workload-queueing-record")
}

impl Cluster {
    fn everything(&self, flags: &str) -> Vec<Value> {
        let kinds = self.kubectl("api-resources --verbs=list -o name").ok();
        let kinds: Vec<_> =
            kinds.lines().filter(|kind| !kind.starts_with("events") && *kind != "componentstatuses").collect();
        self.kubectl(&format!("get {} -A -o json {flags}", kinds.join(","))).json()["items"].items().to_vec()
    }

    /// Every object of every kind, but for Events and the API server's own Lease.
    pub fn inventory(&self) -> BTreeSet<String> {
        self.everything("").iter().map(describe).filter(|object| !object.starts_with("Lease kube-system/")).collect()
    }

    /// The audit log's entries for the operator's write requests, but for those to its lease and its record of runs.
    pub fn operator_audit(&self) -> Vec<Value> {
        self.audit_with_record().into_iter().filter(|entry| !is_of_record(entry)).collect()
    }

    pub fn record_writes(&self) -> usize {
        self.audit_with_record().iter().filter(|entry| is_of_record(entry)).count()
    }

    fn audit_with_record(&self) -> Vec<Value> {
        let user = format!("system:serviceaccount:{}:{NAME}", self.namespace);
        let log = self.audit_log().unwrap();
        let entries =
            log.lines().filter(|line| line.contains(&user)).filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries
            .filter(|entry| entry["user"]["username"] == user && entry["objectRef"]["resource"] != "leases")
            .collect()
    }

    /// The verb and path of each of those.
    pub fn operator_writes(&self) -> Vec<String> {
        self.operator_audit()
            .iter()
            .map(|entry| format!("{} {}", entry["verb"].text(), entry["requestURI"].text().split('?').next().unwrap()))
            .collect()
    }

    /// Waits until the operator has written nothing for two seconds, and returns how many writes it has made.
    pub fn await_rest(&self) -> usize {
        let mut last = (usize::MAX, Instant::now());
        eventually("the operator is at rest", || {
            let writes = self.operator_writes().len();
            if writes != last.0 {
                last = (writes, Instant::now());
            }
            last.1.elapsed().as_secs() >= 2
        });
        last.0
    }

    /// The objects with the operator's label, without what differs from one cluster to the next.
    pub fn managed_objects(&self) -> BTreeMap<String, Value> {
        let selector = format!("-l app.kubernetes.io/managed-by={NAME}");
        let comparable = |object: &Value| {
            let metadata = &object["metadata"];
            json!([
                metadata["annotations"]["platform.astropulse.io/applied"],
                metadata["deletionTimestamp"].is_null(),
                object["spec"]["resourceGroups"],
                object["spec"]["template"],
                object["webhooks"].each("name")
            ])
        };
        self.everything(&selector).iter().map(|object| (describe(object), comparable(object))).collect()
    }

    /// What each ready copy of the operator serves as /metrics.
    pub fn scrapes(&self) -> Vec<String> {
        let scrape = |address| {
            let (mut stream, mut answer) = (TcpStream::connect((address, 8081)).ok()?, String::new());
            stream
                .write_all(b"GET /metrics HTTP/1.0\r\n\r\n")
                .and_then(|()| stream.read_to_string(&mut answer))
                .ok()?;
            Some(answer.split_once("\r\n\r\n")?.1.to_owned())
        };
        self.addresses(Program::Operator).into_iter().filter_map(scrape).collect()
    }

    /// Returns once no copy answers.
    #[track_caller]
    pub fn take_operator_down(&self) {
        self.set_down(Program::Operator, true);
        eventually("the operator is down", || self.scrapes().is_empty());
    }

    /// The value of a series, on the first copy that has it.
    pub fn metric(&self, series: &str) -> Option<f64> {
        self.scrapes().concat().lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }

    /// Those that change Kueue or its queues, and not just the operator's own records.
    pub fn changes_since(&self, earlier_writes: usize) -> Vec<String> {
        let is_record = |write: &String| {
            ["/events", "/k8sclusteraddons", "/configmaps/workload-queueing"].iter().any(|own| write.contains(own))
        };
        self.operator_writes().into_iter().skip(earlier_writes).filter(|write| !is_record(write)).collect()
    }
}
