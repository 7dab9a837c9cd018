//! Jobs and Deployments, and what Kueue has made of them.

use super::*;

pub fn pod_template(requests: &Value, restart_policy: &str) -> Value {
    let container =
        json!({"name": "main", "image": "busybox", "command": ["sleep", "3600"], "resources": {"limits": requests}});
    json!({"spec": {"restartPolicy": restart_policy, "containers": [container]}})
}

fn labelled(queue: &str) -> Value {
    if queue.is_empty() { json!({}) } else { json!({"labels": {QUEUE_LABEL: queue}}) }
}

/// With an empty `queue` it names none.
pub fn job(path: &str, queue: &str, requests: &Value) -> Value {
    object(JOB, path, &json!({"metadata": labelled(queue), "spec": {"template": pod_template(requests, "Never")}}))
}

pub fn pod(path: &str, queue: &str, requests: &Value) -> Value {
    object(POD, path, &merged(pod_template(requests, "Never"), &json!({"metadata": labelled(queue)})))
}

/// A Deployment or a StatefulSet.
pub fn replicated(kind: &str, path: &str, queue: &str, replicas: u32, requests: &Value) -> Value {
    let labels = json!({"app.kubernetes.io/name": path.rsplit('/').next()});
    let template = merged(pod_template(requests, "Always"), &json!({"metadata": {"labels": labels}}));
    object(
        kind,
        path,
        &json!({"metadata": labelled(queue), "spec": {"replicas": replicas, "selector": {"matchLabels": labels}, "template": template}}),
    )
}

/// A Job or a model, with more in the spec of its pods.
pub fn with_pods(work: Value, spec: &Value) -> Value {
    merged(work, &json!({"spec": {"template": {"spec": spec}}}))
}

pub fn with_label(work: Value, key: &str, value: &str) -> Value {
    merged(work, &json!({"metadata": {"labels": {key: value}}}))
}

pub fn with_annotation(work: Value, key: &str, value: &str) -> Value {
    merged(work, &json!({"metadata": {"annotations": {key: value}}}))
}

/// A Job whose pods succeed after so many seconds.
pub fn lasting(job: Value, seconds: u32) -> Value {
    merged(
        job,
        &json!({"spec": {"template": {"metadata": {"annotations": {sandbox::RUN_SECONDS: seconds.to_string()}}}}}),
    )
}

pub fn parallel(job: Value, pods: u32) -> Value {
    merged(job, &json!({"spec": {"parallelism": pods, "completions": pods}}))
}

/// A Job in `ml`.
pub fn gpu_job(name: &str, queue: &str, gpus: u32) -> Value {
    job(&format!("ml/{name}"), queue, &json!({GPU: gpus}))
}

/// Without a flavor's toleration, it would not get onto a GPU node.
pub fn unqueued_job(name: &str, gpus: u32) -> Value {
    with_pods(gpu_job(name, "", gpus), &json!({"tolerations": [{"key": GPU, "operator": "Exists"}]}))
}

pub fn never_ready(job: Value) -> Value {
    merged(job, &json!({"spec": {"template": {"metadata": {"annotations": {sandbox::NEVER_READY: "true"}}}}}))
}

/// All of these are about Jobs in `ml`.
impl Cluster {
    #[track_caller]
    pub fn submit(&self, name: &str, queue: &str, requests: &Value) {
        self.create(&job(&format!("ml/{name}"), queue, requests));
    }

    #[track_caller]
    pub fn submit_running(&self, name: &str, queue: &str, requests: &Value) {
        self.submit(name, queue, requests);
        self.await_running(name);
    }

    #[track_caller]
    pub fn submit_waiting(&self, name: &str, queue: &str, requests: &Value) {
        self.submit(name, queue, requests);
        self.await_waiting(name);
        // Within one second Kueue orders by uid, so the next could get ahead.
        std::thread::sleep(std::time::Duration::from_secs(1));
    }

    pub fn job(&self, name: &str) -> Value {
        self.get(JOB, &format!("ml/{name}"))
    }

    pub fn workload(&self, owner: &str) -> Value {
        self.list(WORKLOAD)
            .into_iter()
            .find(|workload| workload["metadata"]["ownerReferences"][0]["name"] == owner)
            .unwrap_or_default()
    }

    pub fn is_running(&self, name: &str) -> bool {
        let job = self.job(name);
        job["spec"]["suspend"] == false && job["status"]["ready"].as_u64() > Some(0)
    }

    /// Kueue makes one change to a Job to start it, and another each time it stops it.
    pub fn has_run_undisturbed(&self, name: &str) -> bool {
        let job = self.job(name);
        job["spec"]["suspend"] == false
            && job["metadata"]["generation"] == 2
            && job["status"]["active"] == 1
            && job["status"]["failed"].is_null()
    }

    #[track_caller]
    pub fn await_running(&self, name: &str) {
        eventually(&format!("Job {name} runs"), || self.is_running(name));
    }

    /// Until Kueue has turned the Job down, or one just like it: it then passes the others over in silence.
    #[track_caller]
    pub fn await_waiting(&self, name: &str) {
        eventually(&format!("Job {name} is told to wait"), || {
            assert_ne!(self.job(name)["status"]["ready"], 1, "Job {name} runs");
            let own = self.workload(name);
            let shape = |workload: &Value| {
                let (spec, pods) = (&workload["spec"], &workload["spec"]["podSets"][0]);
                json!([spec["queueName"], spec["priority"], pods["count"], pods["template"]["spec"]])
            };
            let is_turned_down = |workload: &Value| workload["status"].condition("QuotaReserved")["status"] == "False";
            own["status"]["admission"].is_null()
                && self.list(WORKLOAD).iter().any(|other| shape(other) == shape(&own) && is_turned_down(other))
        });
        assert_eq!(self.job(name)["spec"]["suspend"], true);
    }

    pub fn finish(&self, name: &str) {
        for pod in self.kubectl(&format!("get pods -n ml -l job-name={name} -o json")).json()["items"].items() {
            let path = path_of(pod);
            self.patch(POD, &path, &json!({"metadata": {"annotations": {sandbox::RUN_SECONDS: "0"}}}));
        }
        eventually(&format!("Job {name} has finished"), || self.job(name)["status"]["succeeded"].as_u64() > Some(0));
    }

    /// Creation times have whole seconds, so this makes the next Job count as later than this one.
    pub fn await_next_second(&self, name: &str) {
        let created = self.workload(name)["metadata"]["creationTimestamp"].clone();
        let now = || self.sandbox.create(&object(CONFIG_MAP, "ml/clock", &json!({})), true).unwrap();
        eventually("the clock has moved on", || now()["metadata"]["creationTimestamp"].text() > created.text());
    }

    /// Starts a Job whose pod never becomes ready, and dates its admission back by years. Gang
    /// scheduling would evict it at once.
    pub fn submit_long_started(&self, name: &str, queue: &str) {
        self.create(&never_ready(gpu_job(name, queue, 1)));
        eventually("the Job has its pod", || self.has_run_undisturbed(name));
        let workload = self.workload(name);
        let mut conditions = workload["status"]["conditions"].clone();
        for condition in conditions.as_array_mut().unwrap() {
            condition["lastTransitionTime"] = json!("2020-01-01T00:00:00Z");
        }
        self.patch(WORKLOAD, &path_of(&workload), &json!({"status": {"conditions": conditions}}));
    }

    /// How many pods of a Deployment or StatefulSet run, and how many Kueue holds back.
    pub fn running_and_gated(&self, app: &str) -> (usize, usize) {
        let pods = self.pods_labelled("app.kubernetes.io/name", app);
        let gated = pods.iter().filter(|pod| !pod["spec"]["schedulingGates"].items().is_empty()).count();
        (pods.iter().filter(|pod| pod["status"]["phase"] == "Running").count(), gated)
    }
}
