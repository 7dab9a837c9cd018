# Distributed training: a Job whose pods are not all ready after 15 minutes gives its GPUs back
# and queues again. CPU work has a queue of its own, which can never take a GPU.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    availability: High
    resources:
      requests: {memory: 1Gi}
    workloadQueueing:
      gangScheduling: {enabled: true, timeout: 15m}
      clusterQueues:
        - {name: training, quota: {gpu: 8}}
        - {name: preprocessing, quota: {gpu: 0, cpu: 32, memory: 128Gi}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
        - {namespace: ml, clusterQueue: preprocessing}
