# PriorityClassNotFound and an Event, as job/by-label gets, with a pointer to the label.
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
      priorityClasses: [{name: urgent, value: 1000}]
      clusterQueues:
        - {name: training, quota: {gpu: 8}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: by-field
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training}
spec:
  template:
    spec:
      restartPolicy: Never
      priorityClassName: urgent
      containers:
        - name: main
          image: busybox
          command: [sleep, "3000"]
          resources: {limits: {nvidia.com/gpu: 1}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: by-label
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training, kueue.x-k8s.io/priority-class: urgnet}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "3000"]
          resources: {limits: {nvidia.com/gpu: 1}}
