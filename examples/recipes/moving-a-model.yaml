# Serving has the quota of inference, which stays while a model names it.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      clusterQueues:
        - {name: inference, cohort: gpus, preemption: Never}
        - {name: serving, cohort: gpus, quota: {gpu: 4, cpu: "64", memory: 256Gi}, preemption: Never}
        - {name: training, cohort: gpus, quota: {gpu: 4}}
      localQueues:
        - {namespace: ml, clusterQueue: inference}
        - {namespace: ml, clusterQueue: serving}
        - {namespace: ml, clusterQueue: training}
