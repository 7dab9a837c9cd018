# A Job stays within one rack when its pod template has the annotation
# kueue.x-k8s.io/podset-required-topology: example.com/rack
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
metadata:
  name: workload-queueing
spec:
  configuration:
    workloadQueueing:
      flavors:
        - name: racked
          nodeLabels: {example.com/fabric: infiniband}
          topology: [example.com/rack, kubernetes.io/hostname]
      clusterQueues:
        - name: training
          quota:
            flavors: [{name: racked}]
      localQueues:
        - {namespace: ml, clusterQueue: training}
