# A Job that changes its size without a restart, from Kueue v0.19:
#   kubectl patch job elastic -n ml -p '{"spec": {"parallelism": 3}}'
# It shrinks at once. To grow it waits for quota, and runs on meanwhile.
apiVersion: batch/v1
kind: Job
metadata:
  name: elastic
  namespace: ml
  labels:
    kueue.x-k8s.io/queue-name: training
  annotations:
    kueue.x-k8s.io/elastic-job: "true"
spec:
  parallelism: 1
  completions: 100
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: train
          image: busybox
          command: [sleep, "600"]
          resources:
            limits: {nvidia.com/gpu: 1}
