# A key of Kueue's own Configuration: finished Workloads are deleted after a day.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      kueueConfiguration:
        objectRetentionPolicies:
          workloads: {afterFinished: 24h}
      clusterQueues:
        - {name: training, quota: {gpu: 8}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
