//! The test as the controller of an admission check, as a provisioner would be.

use super::*;

const CHECK: &str = "kueue.x-k8s.io/v1beta2/AdmissionCheck";

impl Cluster {
    pub fn create_active_check(&self, name: &str) {
        self.create(&object(CHECK, name, &json!({"spec": {"controllerName": "example.com/capacity"}})));
        let active = json!({"type": "Active", "status": "True", "reason": "Active", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
        self.patch(CHECK, name, &json!({"status": {"conditions": [active]}}));
    }

    pub fn answer_check(&self, job: &str, answer: &Value) {
        let workload = self.workload(job);
        let check = merged(workload["status"]["admissionChecks"][0].clone(), answer);
        let path = path_of(&workload);
        self.patch(WORKLOAD, &path, &json!({"status": {"admissionChecks": [check]}}));
    }
}
