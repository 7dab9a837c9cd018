# Two GPU types and TPUs, each with its own ceiling. Training takes H100s first, then L4s.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      flavors:
        - name: h100
          nodeLabels: {karpenter.k8s.aws/instance-gpu-name: h100}
          tolerations: [{key: example.com/reserved, operator: Exists}]
        - name: l4
          nodeLabels: {karpenter.k8s.aws/instance-gpu-name: l4}
        - name: tpu
          resource: google.com/tpu
          nodeLabels: {cloud.google.com/gke-tpu-accelerator: tpu-v5p-slice}
      clusterQueues:
        - name: training
          quota:
            flavors: [{name: h100, gpu: 8}, {name: l4, gpu: 12}, {name: tpu, gpu: 4}]
      localQueues:
        - {namespace: ml, clusterQueue: training}
