//! Work of other projects' kinds. Each has three pods of one GPU, and may have more of none.

use super::*;

pub struct Work {
    pub integration: &'static str,
    kind: &'static str,
    spec: Value,
}

impl Work {
    /// It is `ml/work`.
    pub fn in_queue(&self, queue: &str) -> Value {
        object(self.kind, "ml/work", &json!({"metadata": {"labels": {QUEUE_LABEL: queue}}, "spec": self.spec}))
    }

    pub fn kind(&self) -> &str {
        self.kind.rsplit('/').next().unwrap()
    }

    /// As `wq why` and kubectl take it.
    pub fn target(&self) -> String {
        format!("{}/work", self.kind().to_lowercase())
    }

    pub fn delete(&self, cluster: &Cluster) {
        cluster.delete(self.kind, "ml/work");
        cluster.await_gone(self.kind, "ml/work");
    }

    pub fn job_set() -> Self {
        let part = |name: &str, replicas: u32| json!({"name": name, "replicas": replicas, "template": {"spec": {"template": gpu_pod("Never")}}});
        let spec = json!({"replicatedJobs": [part("driver", 1), part("workers", 2)]});
        Self { integration: "jobset.x-k8s.io/jobset", kind: JOB_SET, spec }
    }

    pub fn leader_worker_set() -> Self {
        Self {
            integration: "leaderworkerset.x-k8s.io/leaderworkerset",
            kind: "leaderworkerset.x-k8s.io/v1/LeaderWorkerSet",
            spec: json!({"replicas": 1, "leaderWorkerTemplate": {"size": 3, "workerTemplate": gpu_pod("Always")}}),
        }
    }

    pub fn ray_cluster() -> Self {
        let workers = json!({"groupName": "workers", "replicas": 2, "minReplicas": 2, "maxReplicas": 2, "rayStartParams": {}, "template": gpu_pod("Always")});
        let spec = json!({"headGroupSpec": {"rayStartParams": {}, "template": gpu_pod("Always")}, "workerGroupSpecs": [workers]});
        Self { integration: "ray.io/raycluster", kind: "ray.io/v1/RayCluster", spec }
    }

    pub fn ray_job() -> Self {
        let submitter = merged(
            pod_template(&json!({"cpu": 1}), "Never"),
            &json!({"metadata": {"annotations": {sandbox::RUN_SECONDS: "3600"}}}),
        );
        let spec = json!({
            "entrypoint": "python train.py",
            "shutdownAfterJobFinishes": true,
            "rayClusterSpec": Self::ray_cluster().spec,
            "submitterPodTemplate": submitter,
        });
        Self { integration: "ray.io/rayjob", kind: "ray.io/v1/RayJob", spec }
    }

    pub fn ray_service() -> Self {
        Self {
            integration: "ray.io/rayservice",
            kind: "ray.io/v1/RayService",
            spec: json!({"rayClusterConfig": Self::ray_cluster().spec}),
        }
    }

    pub fn mpi_job() -> Self {
        let replicas = |count: u32| json!({"replicas": count, "template": gpu_pod("Never")});
        let spec = json!({"mpiReplicaSpecs": {"Launcher": replicas(1), "Worker": replicas(2)}});
        Self { integration: "kubeflow.org/mpijob", kind: "kubeflow.org/v2beta1/MPIJob", spec }
    }

    /// With the runtime that it names.
    pub fn train_job() -> (Self, Value) {
        let mut pod = gpu_pod("Never");
        pod["spec"]["containers"][0]["name"] = json!("node");
        let template = json!({"metadata": {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}}, "spec": {"template": pod}});
        let runtime = json!({"mlPolicy": {"numNodes": 1}, "template": {"spec": {"replicatedJobs": [{"name": "node", "template": template}]}}});
        let spec = json!({"runtimeRef": {"name": "plain"}, "trainer": {"numNodes": 3}});
        (
            Self { integration: "trainer.kubeflow.org/trainjob", kind: "trainer.kubeflow.org/v1alpha1/TrainJob", spec },
            object("trainer.kubeflow.org/v1alpha1/ClusterTrainingRuntime", "plain", &json!({"spec": runtime})),
        )
    }

    /// The kinds of Kubeflow's first training operator.
    pub fn training_jobs() -> [Self; 5] {
        [
            ("kubeflow.org/pytorchjob", "kubeflow.org/v1/PyTorchJob", "pytorch", "pytorch"),
            ("kubeflow.org/tfjob", "kubeflow.org/v1/TFJob", "tf", "tensorflow"),
            ("kubeflow.org/xgboostjob", "kubeflow.org/v1/XGBoostJob", "xgb", "xgboost"),
            ("kubeflow.org/paddlejob", "kubeflow.org/v1/PaddleJob", "paddle", "paddle"),
            ("kubeflow.org/jaxjob", "kubeflow.org/v1/JAXJob", "jax", "jax"),
        ]
        .map(|(integration, kind, prefix, container)| {
            let mut template = gpu_pod("Never");
            template["spec"]["containers"][0]["name"] = json!(container);
            Self {
                integration,
                kind,
                spec: json!({format!("{prefix}ReplicaSpecs"): {"Worker": {"replicas": 3, "template": template}}}),
            }
        })
    }

    pub fn spark_application() -> Self {
        let pod = json!({"cores": 1, "memory": "512m", "gpu": {"name": GPU, "quantity": 1}});
        let executor = merged(pod.clone(), &json!({"instances": 2}));
        Self {
            integration: "sparkoperator.k8s.io/sparkapplication",
            kind: "sparkoperator.k8s.io/v1beta2/SparkApplication",
            spec: json!({"type": "Scala", "mode": "cluster", "sparkVersion": "4.0.0", "image": "spark", "mainApplicationFile": "local:///a.jar", "driver": pod, "executor": executor}),
        }
    }

    pub fn app_wrapper() -> Self {
        let wrapped = parallel(gpu_job("wrapped", "", 1), 3);
        Self {
            integration: "workload.codeflare.dev/appwrapper",
            kind: "workload.codeflare.dev/v1beta2/AppWrapper",
            spec: json!({"components": [{"template": wrapped}]}),
        }
    }
}

fn gpu_pod(restart_policy: &str) -> Value {
    pod_template(&json!({GPU: 1}), restart_policy)
}
