# Bind this to the people and pipelines that run wq against the whole cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "wq.clusterMetadata" (list . "workload-queueing-reader") }}
rules:
  {{- include "wq.planRules" . | nindent 2 }}
  {{- include "wq.reportRule" . | nindent 2 }}
---
# What wq status, list and why need in one namespace. Whoever has view, edit or admin there gets it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "wq.clusterMetadata" (list . "workload-queueing-user") }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [kueue.x-k8s.io]
    resources: [localqueues, workloads]
    verbs: [get, list, watch]
  {{- include "wq.reportRule" . | nindent 2 }}
