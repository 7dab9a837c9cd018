# Three levels: a company, its departments, and a lab within one of them. Each level limits what is below it.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      cohorts:
        - {name: company, quota: {gpu: 1}}
        - {name: research, parent: company, borrowingLimit: {gpu: 2}}
        - {name: vision-lab, parent: research, borrowingLimit: {gpu: 3}}
        - {name: product, parent: company, lendingLimit: {gpu: 3}}
      clusterQueues:
        - {name: vision, cohort: vision-lab, quota: {gpu: 1}}
        - {name: speech, cohort: research, quota: {gpu: 2}}
        - {name: serving, cohort: product, quota: {gpu: 4}, reclaim: Any}
      localQueues:
        - {namespace: ml, clusterQueue: vision}
        - {namespace: ml, clusterQueue: speech}
        - {namespace: ml, clusterQueue: serving}
