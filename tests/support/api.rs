//! Reading and writing objects. Whatever fails here fails the test.

use super::*;

impl Cluster {
    #[track_caller]
    pub fn get(&self, kind: &str, path: &str) -> Value {
        self.sandbox.get(kind, path).unwrap()
    }

    pub fn has(&self, kind: &str, path: &str) -> bool {
        !self.get(kind, path).is_null()
    }

    #[track_caller]
    pub fn list(&self, kind: &str) -> Vec<Value> {
        self.sandbox.list(kind).unwrap()
    }

    pub fn names(&self, kind: &str) -> Vec<String> {
        self.list(kind).iter().map(|object| object["metadata"]["name"].text().to_owned()).collect()
    }

    /// Tries again while the kind or the namespace's ServiceAccount is not there yet.
    #[track_caller]
    pub fn create(&self, object: &Value) -> Value {
        let mut created = Value::Null;
        eventually("the object can be created", || match self.sandbox.create(object, false) {
            Ok(answer) => {
                created = answer;
                true
            }
            Err(error) if ["404", "serviceaccount"].iter().any(|passing| error.to_string().contains(passing)) => false,
            Err(error) => panic!("{error}"),
        });
        created
    }

    #[track_caller]
    pub fn patch(&self, kind: &str, path: &str, change: &Value) {
        self.sandbox.patch(kind, path, change).unwrap();
    }

    #[track_caller]
    pub fn delete(&self, kind: &str, path: &str) {
        self.sandbox.delete(kind, path).unwrap();
    }

    #[track_caller]
    pub fn await_gone(&self, kind: &str, path: &str) {
        eventually(&format!("{kind} {path} is gone"), || !self.has(kind, path));
    }

    /// A ClusterQueue's nominal quota of a resource.
    pub fn quota(&self, queue: &str, resource: &str) -> String {
        let queue = self.get(CLUSTER_QUEUE, queue);
        let quotas =
            queue["spec"]["resourceGroups"].items().iter().flat_map(|group| group["flavors"][0]["resources"].items());
        quotas.filter(|quota| quota["name"] == resource).map(|quota| quota["nominalQuota"].text()).collect()
    }

    pub fn pod_is_running(&self, path: &str) -> bool {
        self.get(POD, path)["status"]["phase"] == "Running"
    }

    pub fn pods_labelled(&self, key: &str, value: &str) -> Vec<Value> {
        self.list(POD).into_iter().filter(|pod| pod["metadata"]["labels"][key] == value).collect()
    }

    /// The names of the pods with this `app.kubernetes.io/name`.
    pub fn pods_of(&self, app: &str) -> Vec<String> {
        let pods = self.pods_labelled("app.kubernetes.io/name", app);
        pods.iter().map(|pod| pod["metadata"]["name"].text().to_owned()).collect()
    }

    /// The reasons of the Events about an object.
    pub fn events(&self, name: &str) -> Vec<String> {
        let events = self
            .list(EVENT)
            .into_iter()
            .filter(|event| event["involvedObject"]["name"] == name && event["reportingComponent"] == NAME);
        events.map(|event| event["reason"].text().to_owned()).collect()
    }

    /// The reasons of all the operator's Events about work.
    pub fn events_in_ml(&self) -> Vec<String> {
        let events = self.list(EVENT).into_iter();
        let own = events.filter(|event| event["metadata"]["namespace"] == "ml" && event["reportingComponent"] == NAME);
        own.map(|event| format!("{} {}", event["reason"].text(), event["involvedObject"]["name"].text())).collect()
    }
}
