apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata: {name: workload-queueing}
spec:
  configuration:
    workloadQueueing:
      integrations: [batch/job, deployment]
      timeZone: Europe/Berlin
      flavors:
        - {name: h100, nodeLabels: {example.com/gpu: h100}, hourlyPrice: 4.5}
        - {name: l4, nodeLabels: {example.com/gpu: l4}, hourlyPrice: 0.8}
      priorityClasses:
        - {name: deadline, value: 100}
        - {name: background, value: -10}
      clusterQueues:
        - name: language
          cohort: research
          quota: {flavors: [{name: h100, gpu: 24}]}
          runTime: {default: 12h, max: 3d}
          budget: {gpuHours: 16000}
        - name: vision
          cohort: research
          quota: {flavors: [{name: h100, gpu: 16}]}
          runTime: {default: 8h}
        - name: robotics
          cohort: research
          quota: {flavors: [{name: h100, gpu: 8}]}
          runTime: {default: 6h}
          perUser: {gpu: 4}
        - name: inference
          quota: {cpu: 96, flavors: [{name: l4, gpu: 16}]}
      localQueues:
        - {namespace: language, clusterQueue: language}
        - {namespace: vision, clusterQueue: vision}
        - {namespace: robotics, clusterQueue: robotics}
        - {namespace: serving, clusterQueue: inference}
