# On each worker. Its namespaces and LocalQueues have the same names as the manager's.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      clusterQueues:
        - {name: training}
      localQueues:
        - {namespace: ml, clusterQueue: training}
