# Inference and training each have 4 GPUs, and borrow the other's while they are idle.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  clusterName: prod
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      clusterQueues:
        - {name: inference, cohort: gpus, quota: {gpu: 4, cpu: "64", memory: 256Gi}, preemption: Never}
        - {name: training, cohort: gpus, quota: {gpu: 4}}
      localQueues:
        - {namespace: ml, clusterQueue: inference}
        - {namespace: ml, clusterQueue: training}
