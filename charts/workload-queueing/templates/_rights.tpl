{{/* The kinds that are queued, or that make what is. */}}
{{- define "wq.workRules" -}}
- apiGroups: [""]
  resources: [pods]
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
- apiGroups: [jobset.x-k8s.io, leaderworkerset.x-k8s.io, ray.io, sparkoperator.k8s.io, trainer.kubeflow.org, workload.codeflare.dev]
  resources: [appwrappers, jobsets, leaderworkersets, rayclusters, rayjobs, rayservices, sparkapplications, trainjobs]
- apiGroups: [kubeflow.org]
  resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
{{- end }}

{{/* Grants nothing but an answer from the operator. */}}
{{- define "wq.reportRule" -}}
- apiGroups: [platform.astropulse.io]
  resources: [queuereports]
  verbs: [create]
{{- end }}

{{/* What wq reads, as the operator and on the command line. */}}
{{- define "wq.planRules" -}}
- apiGroups: [platform.astropulse.io]
  resources: [k8sclusteraddons]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces, nodes]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames:
    - cluster-autoscaler-status
    - workload-queueing-installation
    - workload-queueing-record
    - workload-queueing-state
    {{- if eq .Values.kueue.mode "existing" }}
    - {{ .Values.kueue.configMap | quote }}
    {{- end }}
  verbs: [get, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [get, list, watch]
{{- range include "wq.workRules" . | fromYamlArray }}
- {{ set . "verbs" (list "list" "watch") | toJson }}
{{- end }}
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list, watch]
- apiGroups: [kueue.x-k8s.io]
  resources:
    - admissionchecks
    - clusterqueues
    - cohorts
    - localqueues
    - multikueueclusters
    - multikueueconfigs
    - provisioningrequestconfigs
    - resourceflavors
    - topologies
    - workloadpriorityclasses
    - workloads
  verbs: [get, list, watch]
- apiGroups: [karpenter.sh]
  resources: [nodeoverlays, nodepools]
  verbs: [get, list, watch]
- apiGroups: [cloud.google.com]
  resources: [computeclasses]
  verbs: [get, list, watch]
- apiGroups: [cluster.x-k8s.io, machine.openshift.io]
  resources: [machinedeployments, machinepools, machinesets]
  verbs: [get, list, watch]
- apiGroups: [infrastructure.cluster.x-k8s.io]
  resources:
    - awsmachinetemplates
    - azuremachinetemplates
    - gcpmachinetemplates
    - ocimachinetemplates
    - openstackmachinetemplates
    - vspheremachinetemplates
  verbs: [get, list, watch]
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, resourceslices]
  verbs: [get, list, watch]
{{- end }}

{{/* Takes the root context and the name of a ClusterRole. */}}
{{- define "wq.operatorBinding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "wq.clusterMetadata" . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ index . 1 }}}
subjects:
  - {kind: ServiceAccount, name: workload-queueing, namespace: {{ (index . 0).Release.Namespace | quote }}}
{{- end }}
