# One queue that holds every GPU. Work in namespace ml reaches it under the name gpus.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      localQueues:
        - {namespace: ml, name: gpus}
