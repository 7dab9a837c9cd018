# Quota in gigabytes of GPU memory, so that whole GPUs and MIG slices draw on one budget.
# Pods ask for what they always do, and Kueue charges that as example.com/gpu-memory. It rounds each pod's charge up.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      gpuResource: example.com/gpu-memory
      flavors:
        - name: any
          # No node shows this resource, so the ceiling is stated: 8 GPUs of 80 GB.
          gpuCapacity: 640
          tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      clusterQueues:
        - name: training
          quota:
            flavors: [{name: any, gpu: 200}]
      localQueues:
        - {namespace: ml, clusterQueue: training}
      kueueConfiguration:
        resources:
          transformations:
            - {input: nvidia.com/gpu, strategy: Replace, outputs: {example.com/gpu-memory: 80}}
            - {input: nvidia.com/mig-1g.10gb, strategy: Replace, outputs: {example.com/gpu-memory: 10}}
