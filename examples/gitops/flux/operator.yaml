# The operator, from your copy of this repository. Put this file under infrastructure/queueing.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: workload-queueing, namespace: flux-system}
spec:
  url: https://git.example.com/platform/workload-queueing
  ref: {branch: main}
  interval: 10m
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: workload-queueing, namespace: flux-system}
spec:
  interval: 10m
  releaseName: workload-queueing
  targetNamespace: workload-queueing
  install: {createNamespace: true}
  chart:
    spec:
      chart: charts/workload-queueing
      sourceRef: {kind: GitRepository, name: workload-queueing}
  values:
    image: {repository: registry.example.com/workload-queueing}
    clusterName: prod
    addon: {create: false}
