# Work starts on whichever flavor has room, and moves to the reserved one when that frees up. Needs Kueue v0.18 or newer.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      kueueConfiguration:
        featureGates: {ConcurrentAdmission: true}
      flavors:
        - {name: reserved, nodeLabels: {example.com/pool: reserved}}
        - {name: spot, nodeLabels: {example.com/pool: spot}}
      clusterQueues:
        - name: training
          # Kueue wants one resource group here, so the quota is explicit.
          quota:
            flavors:
              - {name: reserved, resources: {cpu: 32, memory: 256Gi, nvidia.com/gpu: 4}}
              - {name: spot, resources: {cpu: 32, memory: 256Gi, nvidia.com/gpu: 4}}
          kueueSpec:
            concurrentAdmissionPolicy:
              migration: {mode: TryPreferredFlavors}
      localQueues:
        - {namespace: ml, clusterQueue: training}
