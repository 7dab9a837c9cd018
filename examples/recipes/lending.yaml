# Inference lends at most 3 of its GPUs, and takes them back as soon as it needs them.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      clusterQueues:
        - {name: inference, cohort: gpus, quota: {gpu: 4, cpu: "64", memory: 256Gi}, preemption: Never, lendingLimit: {gpu: 3}, reclaim: Any}
        - {name: training, cohort: gpus, quota: {gpu: 4}}
      localQueues:
        - {namespace: ml, clusterQueue: inference}
        - {namespace: ml, clusterQueue: training}
