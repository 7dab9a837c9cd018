# pair-2 is Admitted, like pair-1. member-1 is told that 2 of its group's 3 pods exist.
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
      integrations: [batch/job, pod]
      clusterQueues:
        - {name: training, quota: {gpu: 8}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
---
apiVersion: v1
kind: Pod
metadata:
  name: member-1
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training, kueue.x-k8s.io/pod-group-name: trio}
  annotations: {kueue.x-k8s.io/pod-group-total-count: "3"}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "3000"]
      resources: {limits: {nvidia.com/gpu: 1}}
---
apiVersion: v1
kind: Pod
metadata:
  name: member-2
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training, kueue.x-k8s.io/pod-group-name: trio}
  annotations: {kueue.x-k8s.io/pod-group-total-count: "3"}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "3000"]
      resources: {limits: {nvidia.com/gpu: 1}}
---
apiVersion: v1
kind: Pod
metadata:
  name: pair-1
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training, kueue.x-k8s.io/pod-group-name: pair}
  annotations: {kueue.x-k8s.io/pod-group-total-count: "2"}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "3000"]
      resources: {limits: {nvidia.com/gpu: 1}}
---
apiVersion: v1
kind: Pod
metadata:
  name: pair-2
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training, kueue.x-k8s.io/pod-group-name: pair}
  annotations: {kueue.x-k8s.io/pod-group-total-count: "2"}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: busybox
      command: [sleep, "3000"]
      resources: {limits: {nvidia.com/gpu: 1}}
