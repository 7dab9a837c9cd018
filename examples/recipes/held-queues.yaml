# Neither queue admits anything. What runs goes on.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      clusterQueues:
        - {name: inference, cohort: gpus, quota: {gpu: 4, cpu: "64", memory: 256Gi}, preemption: Never, hold: true}
        - {name: training, cohort: gpus, quota: {gpu: 4}, hold: true}
      localQueues:
        - {namespace: ml, clusterQueue: inference}
        - {namespace: ml, clusterQueue: training}
