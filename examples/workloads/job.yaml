# A Job goes through a queue by naming a LocalQueue of its namespace.
apiVersion: batch/v1
kind: Job
metadata:
  generateName: train-
  namespace: ml
  labels:
    kueue.x-k8s.io/queue-name: training
    # Optional. With a time limit, wq why can tell others when they start at the latest.
    kueue.x-k8s.io/max-exec-time-seconds: "3600"
spec:
  parallelism: 3
  completions: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 2}
