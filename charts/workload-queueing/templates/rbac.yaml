apiVersion: v1
kind: ServiceAccount
{{ include "wq.metadata" (list . "workload-queueing") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "wq.clusterMetadata" (list . "workload-queueing") }}
rules:
  {{- include "wq.planRules" . | nindent 2 }}
  - apiGroups: [platform.astropulse.io]
    resources: [k8sclusteraddons]
    verbs: [{{ if include "wq.createsAddon" . }}create, {{ end }}patch]
  - apiGroups: [platform.astropulse.io]
    resources: [k8sclusteraddons/status]
    verbs: [patch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [k8sclusteraddons.platform.astropulse.io]
    verbs: [create, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    # A rollback to the first release brings back the first of these.
    resourceNames: [workload-queueing, workload-queueing-admission]
    verbs: [list, watch, patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [clusterqueues, cohorts, localqueues, resourceflavors, topologies, workloadpriorityclasses]
    verbs: [create, patch, delete]
  # For holds and limits.
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [patch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
---
{{ include "wq.operatorBinding" (list . "workload-queueing") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "wq.metadata" (list . "workload-queueing") }}
rules:
  # A plain create cannot be limited to a name. A server-side apply can.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [workload-queueing]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [workload-queueing-installation, workload-queueing-state]
    verbs: [patch]
  # The record of runs has a ConfigMap for each day, so their names cannot be listed here.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, list, create, update, delete]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [workload-queueing-webhook]
    verbs: [list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "wq.metadata" (list . "workload-queueing") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: workload-queueing}
subjects:
  - {kind: ServiceAccount, name: workload-queueing, namespace: {{ .Release.Namespace | quote }}}
