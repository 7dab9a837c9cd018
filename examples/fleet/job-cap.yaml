# An application submits one-pod Jobs as fast as it likes, and at most 100 run at once.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      clusterQueues:
        - {name: workers, quota: {pods: 100, gpu: 0}}
      localQueues:
        - {namespace: ml, clusterQueue: workers}
