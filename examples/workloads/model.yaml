# A model is a Deployment that names a ClusterQueue. Each replica is admitted by itself.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: llm
  namespace: ml
  labels:
    kueue.x-k8s.io/queue-name: inference
spec:
  replicas: 3
  # A rollout frees a GPU first, so it also works when the quota is full.
  strategy:
    rollingUpdate: {maxUnavailable: 1}
  selector:
    matchLabels: {app: llm}
  template:
    metadata:
      labels: {app: llm}
    spec:
      containers:
        - name: server
          image: busybox
          command: [sleep, infinity]
          resources:
            limits: {nvidia.com/gpu: 1}
