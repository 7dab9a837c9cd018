# Research has a monthly budget, time limits and caps for each user, and gets more GPUs at night.
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      timeZone: Europe/Berlin
      gpuHourlyPrice: 2.5
      priorityClasses:
        - {name: batch, value: 10}
      clusterQueues:
        - name: training
          quota: {gpu: 6, jobs: 20}
          runTime: {default: 8h, max: 3d}
          budget: {gpuHours: 2000, per: Month}
          perUser: {gpu: 6, jobs: 10}
          priorityClasses: [batch]
          windows:
            - {start: "20:00", end: "07:00", quota: {gpu: 8}}
      localQueues:
        - {namespace: ml, clusterQueue: training}
