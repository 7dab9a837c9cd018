# On the manager, which needs no GPUs. Its quota is what all the workers together may run.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      clusterQueues:
        - {name: training, quota: {gpu: 8}, admissionChecks: [workers]}
      localQueues:
        - {namespace: ml, clusterQueue: training}
