# job/affinity-h100 is NoMatchingFlavor, as job/selector-h100 is. job/reserved runs on a100-1, or is told that flavor
# a100 lacks the key example.com/tier.
apiVersion: v1
kind: Node
metadata: {name: a100-1, labels: {example.com/gpu: a100, example.com/tier: reserved}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {capacity: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "4"}}
---
apiVersion: v1
kind: Node
metadata: {name: l4-1, labels: {example.com/gpu: l4, example.com/tier: spot}}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {capacity: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "4"}}
---
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata: {name: workload-queueing}
spec:
  configuration:
    workloadQueueing:
      flavors:
        - {name: a100, nodeLabels: {example.com/gpu: a100}}
        - {name: l4, nodeLabels: {example.com/gpu: l4, example.com/tier: spot}}
      clusterQueues:
        - {name: training, quota: {flavors: [{name: a100, gpu: 4}, {name: l4, gpu: 4}]}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: reserved
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training}
spec:
  template:
    spec:
      restartPolicy: Never
      nodeSelector: {example.com/tier: reserved}
      containers:
        - name: main
          image: busybox
          command: [sleep, "3000"]
          resources: {limits: {nvidia.com/gpu: 1}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: selector-h100
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training}
spec:
  template:
    spec:
      restartPolicy: Never
      nodeSelector: {example.com/gpu: h100}
      containers:
        - name: main
          image: busybox
          command: [sleep, "3000"]
          resources: {limits: {nvidia.com/gpu: 1}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: affinity-h100
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training}
spec:
  template:
    spec:
      restartPolicy: Never
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: example.com/gpu, operator: In, values: [h100]}]
      containers:
        - name: main
          image: busybox
          command: [sleep, "3000"]
          resources: {limits: {nvidia.com/gpu: 1}}
