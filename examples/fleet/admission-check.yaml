# Work starts only once the AdmissionCheck named capacity has passed. You create that object.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      clusterQueues:
        - {name: training, quota: {gpu: 8}, admissionChecks: [capacity]}
      localQueues:
        - {namespace: ml, clusterQueue: training}
