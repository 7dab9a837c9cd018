# Two Kustomizations, so that the add-on comes after the operator and can be removed before it.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: queueing-operator, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: infrastructure/queueing
  interval: 10m
  prune: true
  wait: true
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: queueing-addon, namespace: flux-system}
spec:
  dependsOn: [{name: queueing-operator}]
  sourceRef: {kind: GitRepository, name: flux-system}
  # The folder with your K8sClusterAddon. Keep it outside clusters/: Flux's root applies all that is
  # below its own path, and would fail on the add-on before its CRD is there.
  path: queues/prod
  interval: 10m
  prune: true
  # Flux reads the add-on's conditions, so a refused spec fails this Kustomization.
  wait: true
  timeout: 15m
  deletionPolicy: WaitForTermination
