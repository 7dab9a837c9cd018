{{- if eq .Values.kueue.mode "install" }}
# What installing Kueue takes. It includes making roles and webhooks, so it amounts to cluster-admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "wq.clusterMetadata" (list . "workload-queueing-installer") }}
rules:
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [{{ .Values.kueue.namespace | quote }}]
    verbs: [patch, delete]
  # The API server checks the creation of a namespace without its name.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kueue-webhook-server-cert]
    verbs: &manage [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps, serviceaccounts, services]
    verbs: *manage
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [kueue-controller-manager]
    verbs: [create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: *manage
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: *manage
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: *manage
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: *manage
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: *manage
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, roles]
    verbs: [bind, escalate]
  # To see, before deleting Kueue's namespace, whether anyone else keeps something there.
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: [list]
  # To lift Kueue's gates and finalizers when it is removed.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  - apiGroups: [kueue.x-k8s.io]
    resources:
      - admissionchecks
      - multikueueclusters
      - multikueueconfigs
      - provisioningrequestconfigs
      - workloads/status
    verbs: [patch]
---
{{ include "wq.operatorBinding" (list . "workload-queueing-installer") }}
{{- end }}
