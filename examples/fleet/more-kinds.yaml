# JobSets, StatefulSets and plain Pods are queued beside Jobs.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, jobset.x-k8s.io/jobset, statefulset, pod]
      clusterQueues:
        - {name: shared, quota: {gpu: 4}}
      localQueues:
        - {namespace: ml, clusterQueue: shared}
