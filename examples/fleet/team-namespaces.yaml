# Every namespace labelled team: vision gets the queue, and no other namespace may use it.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      clusterQueues:
        - name: vision
          quota: {gpu: 4}
          namespaceSelector: &vision {matchLabels: {team: vision}}
      localQueues:
        - {namespaceSelector: *vision, clusterQueue: vision}
