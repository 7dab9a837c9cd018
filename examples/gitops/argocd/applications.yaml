# Two Applications in waves, so that the add-on comes after the operator and is pruned before it.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: queueing-operator
  namespace: argocd
  annotations: {argocd.argoproj.io/sync-wave: "0"}
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/workload-queueing
    targetRevision: main
    path: charts/workload-queueing
    helm:
      valuesObject:
        image: {repository: registry.example.com/workload-queueing}
        clusterName: prod
        addon: {create: false}
  destination: {name: in-cluster, namespace: workload-queueing}
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: queueing-addon
  namespace: argocd
  annotations: {argocd.argoproj.io/sync-wave: "1"}
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform/clusters
    targetRevision: main
    # The folder with your K8sClusterAddon.
    path: prod/queues
  destination: {name: in-cluster}
  syncPolicy:
    automated: {selfHeal: true}
    syncOptions: [ServerSideApply=true, SkipDryRunOnMissingResource=true]
    retry: {limit: 10}
