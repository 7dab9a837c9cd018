# One queue keeps strict order, one lets small work pass, and one admits nothing for now.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      clusterQueues:
        - {name: strict, quota: {gpu: 3}, queueing: StrictFIFO}
        - {name: relaxed, quota: {gpu: 3}}
        - {name: frozen, quota: {gpu: 2}, hold: true}
      localQueues:
        - {namespace: ml, clusterQueue: strict}
        - {namespace: ml, clusterQueue: relaxed}
        - {namespace: ml, clusterQueue: frozen}
