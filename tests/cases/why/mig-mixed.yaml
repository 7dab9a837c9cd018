# The advice is a flavor, and with one the Job runs on mig-1.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {capacity: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "4"}}
---
apiVersion: v1
kind: Node
metadata: {name: mig-1, labels: {nvidia.com/mig.strategy: mixed, nvidia.com/gpu.count: "2"}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {capacity: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "0", nvidia.com/mig-1g.10gb: "14"}}
---
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata: {name: workload-queueing}
spec:
  configuration:
    workloadQueueing:
      clusterQueues:
        - {name: training, quota: {gpu: 4}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: slice
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "3000"]
          resources: {limits: {nvidia.com/mig-1g.10gb: 1}}
