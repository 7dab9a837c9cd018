# Each is told where the label belongs.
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
      integrations: [batch/job, deployment]
      clusterQueues:
        - {name: training, quota: {gpu: 1}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: on-template
  namespace: ml
  labels: {app: trainer}
spec:
  template:
    metadata: {labels: {kueue.x-k8s.io/queue-name: training}}
    spec:
      restartPolicy: Never
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
        - name: main
          image: busybox
          command: [sleep, "3000"]
          resources: {limits: {nvidia.com/gpu: 4}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: model, namespace: ml}
spec:
  selector: {matchLabels: {app: model}}
  template:
    metadata: {labels: {app: model, kueue.x-k8s.io/queue-name: training}}
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers:
        - name: main
          image: busybox
          command: [sleep, infinity]
          resources: {limits: {nvidia.com/gpu: 2}}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
  namespace: ml
  labels: {kueue.x-k8s.io/queue-name: training}
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          tolerations: [{key: nvidia.com/gpu, operator: Exists}]
          containers:
            - name: main
              image: busybox
              command: [sleep, "3000"]
              resources: {limits: {nvidia.com/gpu: 2}}
