# The queue training is now research.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      clusterQueues:
        - {name: inference, cohort: gpus, quota: {gpu: 4, cpu: "64", memory: 256Gi}, preemption: Never}
        - {name: research, cohort: gpus, quota: {gpu: 4}}
      localQueues:
        - {namespace: ml, clusterQueue: inference}
        - {namespace: ml, clusterQueue: research}
