# Production lends up to 3 GPUs and takes them back when it needs them. Research borrows at most 2.
# Within a queue, work labelled kueue.x-k8s.io/priority-class: urgent evicts the rest.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      priorityClasses:
        - {name: urgent, value: 1000}
      clusterQueues:
        - {name: production, cohort: gpus, quota: {gpu: 6}, lendingLimit: {gpu: 3}, reclaim: Any}
        - {name: research, cohort: gpus, quota: {gpu: 2}, borrowingLimit: {gpu: 2}}
      localQueues:
        - {namespace: ml, clusterQueue: production}
        - {namespace: ml, clusterQueue: research}
