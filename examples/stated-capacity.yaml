# A GPU node group that has never had a node shows no GPU count, so the ceiling is stated.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      gpuCapacity: 32
      ignoredResources: [example.com/]
      clusterQueues:
        - {name: research, quota: {gpu: 32}}
      localQueues:
        - {namespace: ml, clusterQueue: research}
