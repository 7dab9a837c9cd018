# Kueue picks each pod's node, and fills the fullest one first.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      flavors:
        - {name: h100, nodeLabels: {pool: h100}, topology: [kubernetes.io/hostname]}
      clusterQueues:
        - {name: training, quota: {flavors: [{name: h100, gpu: 16}]}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
