//! What `wq why` tells an admin and a tenant.

use super::*;

impl Cluster {
    /// Waits until `wq why ARGUMENTS` gives this outlook and reason, and returns all of its answer.
    #[track_caller]
    pub fn await_answer(&self, arguments: &str, outlook: &str, reason: &str) -> Value {
        let mut answer = String::new();
        let expected = json!({"outlook": outlook, "reason": reason});
        let holds = becomes_true(|| {
            let output = self.run("wq", &format!("why {arguments} -o json"), "");
            answer = output.stdout + &output.stderr;
            serde_json::from_str::<Value>(&answer).is_ok_and(|why| merged(why.clone(), &expected) == why)
        });
        assert!(holds, "expected {expected} for {arguments}: {answer}");
        serde_json::from_str(&answer).unwrap()
    }

    /// The admin's message for `KIND/NAME` in `ml`.
    #[track_caller]
    pub fn await_why(&self, target: &str, outlook: &str, reason: &str) -> String {
        self.await_answer(&format!("{target} -n ml"), outlook, reason)["message"].text().to_owned()
    }

    /// The same for work that can never start, which also has the message as an Event.
    #[track_caller]
    pub fn await_stuck(&self, target: &str, reason: &str) -> String {
        let message = self.await_why(target, "Stuck", reason);
        eventually(&format!("{target} has the Event {reason}"), || {
            self.events(target.rsplit('/').next().unwrap()).contains(&reason.to_owned())
        });
        let described = self.kubectl(&format!("describe {target} -n ml")).ok();
        assert!(
            described.lines().any(|line| line.contains("Warning") && line.contains(reason) && line.contains(&message)),
            "{message}\n{described}"
        );
        message
    }

    /// The tenant's message, once the tenant and the admin have the same cause and place.
    #[track_caller]
    pub fn await_told(&self, target: &str, outlook: &str, reason: &str) -> String {
        let users = [String::new(), self.tenant()];
        let mut answers = [Value::Null, Value::Null];
        let agree = becomes_true(|| {
            answers =
                users.each_ref().map(|user| self.await_answer(&format!("{target} -n ml {user}"), outlook, reason));
            answers[0]["place"] == answers[1]["place"] && answers[1]["missing"].is_null()
        });
        assert!(agree, "{answers:?}");
        answers[1]["message"].text().to_owned()
    }

    /// For a Job that waits at the gate, as the admin and the tenant are told.
    #[track_caller]
    pub fn await_kept_out(&self, name: &str, outlook: &str, reason: &str) -> String {
        let message = self.await_told(&format!("job/{name}"), outlook, reason);
        eventually("it is out of the line", || self.workload(name)["spec"]["active"] == false);
        assert!(self.workload(name)["status"]["admission"].is_null());
        assert_eq!(self.job(name)["metadata"]["generation"], 1, "it was never started");
        for user in [String::new(), self.tenant()] {
            assert_has(
                &self.run("wq", &format!("status -n ml {user}"), "").ok().replace('\n', " "),
                &format!("as {reason}"),
            );
        }
        message
    }

    /// Until all of its pods run, and it is told that it is admitted.
    #[track_caller]
    pub fn await_started(&self, target: &str) {
        let (kind, name) = target.split_once('/').unwrap();
        eventually(&format!("{target} has started"), || {
            let has_all = |work: Value, ready: &str, wanted: &str| {
                !work.is_null() && work["status"][ready] == work["spec"][wanted]
            };
            match kind {
                "job" => has_all(self.job(name), "ready", "parallelism"),
                "deployment" => has_all(self.get(DEPLOYMENT, &format!("ml/{name}")), "readyReplicas", "replicas"),
                _ => self.pod_is_running(&format!("ml/{name}")),
            }
        });
        self.await_told(target, "NotWaiting", "Admitted");
    }

    /// Runs kubectl in `ml` as the tenant.
    #[track_caller]
    pub fn as_tenant(&self, arguments: &str) {
        self.kubectl(&format!("{arguments} -n ml {}", self.tenant())).ok();
    }

    /// Has the tenant delete the work of that name, and create this in its place.
    #[track_caller]
    pub fn resubmit(&self, work: &Value) {
        let uid = self.kubectl(&format!("get {} -n ml -o jsonpath={{.metadata.uid}}", target_of(work))).ok();
        self.as_tenant(&format!("delete {}", target_of(work)));
        // A new cluster collects no Workload for up to 30 seconds. The new work would get the old one, and then lose it.
        self.kubectl(&format!("delete workloads -n ml -l kueue.x-k8s.io/job-uid={uid} --timeout=1m")).ok();
        self.create_as(&self.tenant(), work);
    }
}
