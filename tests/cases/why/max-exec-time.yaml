# It ran past its limit of 15 seconds, and must be submitted again with a larger one.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {capacity: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "4"}}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {capacity: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "4"}}
---
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata: {name: workload-queueing}
spec:
  configuration:
    workloadQueueing:
      clusterQueues:
        - {name: training, quota: {gpu: 8}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: overrun
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training, kueue.x-k8s.io/max-exec-time-seconds: "15"}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "3000"]
          resources: {limits: {nvidia.com/gpu: 1}}
