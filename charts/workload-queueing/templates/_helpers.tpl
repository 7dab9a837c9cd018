{{/* A cluster has one add-on and so one operator, whose objects have fixed names. */}}

{{- define "wq.selector" -}}
app.kubernetes.io/name: workload-queueing
{{- end }}

{{- define "wq.labels" -}}
{{ include "wq.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
{{- end }}

{{/* Takes the root context and a name. */}}
{{- define "wq.clusterMetadata" -}}
metadata:
  name: {{ index . 1 }}
  labels:
    {{- include "wq.labels" (index . 0) | nindent 4 }}
{{- end }}

{{- define "wq.metadata" -}}
{{ include "wq.clusterMetadata" . }}
  namespace: {{ (index . 0).Release.Namespace | quote }}
{{- end }}

{{- define "wq.monitoringMetadata" -}}
{{- $root := index . 0 -}}
metadata:
  name: {{ index . 1 }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels: {{ include "wq.labels" $root | fromYaml | merge (deepCopy ($root.Values.monitoring.labels | default dict)) | toJson }}
{{- end }}

{{- define "wq.secretName" -}}
{{ if kindIs "string" . }}{{ . }}{{ else }}{{ .name }}{{ end }}
{{- end }}

{{/* One argument. The kubelet would expand $(NAME) in it. */}}
{{- define "wq.arg" -}}
- {{ printf "--%s=%s" (index . 0) (index . 1) | replace "$" "$$" | toJson }}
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
    - workload-queueing-state
    {{- if eq .Values.kueue.mode "existing" }}
    - {{ .Values.kueue.configMap | quote }}
    {{- end }}
  verbs: [get, list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events, pods]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [get, list, watch]
- apiGroups: [batch, jobset.x-k8s.io, leaderworkerset.x-k8s.io, ray.io, sparkoperator.k8s.io, trainer.kubeflow.org, workload.codeflare.dev]
  resources: [appwrappers, jobs, jobsets, leaderworkersets, rayclusters, rayjobs, rayservices, sparkapplications, trainjobs]
  verbs: [list, watch]
- apiGroups: [kubeflow.org]
  resources: [jaxjobs, mpijobs, paddlejobs, pytorchjobs, tfjobs, xgboostjobs]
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
