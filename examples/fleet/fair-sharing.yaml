# Two teams own no GPUs and split the pool's 3 to 1. The pool takes no work itself.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      fairSharing: {enabled: true}
      clusterQueues:
        - {name: pool, cohort: gpus, quota: {gpu: 8}}
        - {name: large-team, cohort: gpus, weight: 3, reclaim: Any}
        - {name: small-team, cohort: gpus, weight: 1, reclaim: Any}
      localQueues:
        - {namespace: ml, clusterQueue: large-team}
        - {namespace: ml, clusterQueue: small-team}
