# The queue inference is now serving.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      clusterQueues:
        - {name: serving, cohort: gpus, quota: {gpu: 4, cpu: "64", memory: 256Gi}, preemption: Never}
        - {name: training, cohort: gpus, quota: {gpu: 4}}
      localQueues:
        - {namespace: ml, clusterQueue: serving}
        - {namespace: ml, clusterQueue: training}
