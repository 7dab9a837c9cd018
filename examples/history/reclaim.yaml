# A proposal to try on week.csv: ../two-teams.yaml, but inference takes back the GPUs that it has lent.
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
        - {name: inference, cohort: gpus, quota: {gpu: 4, cpu: "64", memory: 256Gi}, preemption: Never, reclaim: Any}
        - {name: training, cohort: gpus, quota: {gpu: 4}}
      localQueues:
        - {namespace: ml, clusterQueue: inference}
        - {namespace: ml, clusterQueue: training}
