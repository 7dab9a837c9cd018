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

{{/*
Takes the root context, a name and a timeout. All fail open: nobody's write may depend on the operator, and the
error of one that failed closed would show its secret path.
*/}}
{{- define "wq.webhook" -}}
- name: {{ index . 1 }}.platform.astropulse.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: {{ index . 2 }}
  clientConfig:
    service: {name: workload-queueing-webhook, namespace: {{ (index . 0).Release.Namespace | quote }}}
{{- end }}

{{/* CEL, after an object: its submitter, if it has one. */}}
{{- define "wq.stamp" -}}
.?metadata.?annotations[?"platform.astropulse.io/submitted-by"]
{{- end }}

{{/* CEL: whether the caller may create this kind in every namespace. */}}
{{- define "wq.isController" -}}
authorizer.group(request.resource.group).resource(request.resource.resource).check("create").allowed()
{{- end }}

{{/* CEL: whether this write changes the stamp, or makes the object name a queue. Kueue may name one for any CronJob's Jobs. */}}
{{- define "wq.needsStamp" -}}
{{- $stamp := include "wq.stamp" . }}
{{- $label := `.?labels[?"kueue.x-k8s.io/queue-name"].hasValue()` }}
{{- $new := printf "(object.metadata%s || object.?spec.?jobTemplate.?metadata%s)" $label $label }}
oldObject == null ? {{ $new }} || request.kind.kind == "CronJob" || object{{ $stamp }}.hasValue() :
object{{ $stamp }}.orValue("") != oldObject{{ $stamp }}.orValue("") || {{ $new }} && !{{ replace "object" "oldObject" $new }}
{{- end }}

{{/* CEL: whether this update changes something that a queue's limits look at. */}}
{{- define "wq.touchesLimits" -}}
{{- $paths := list `.?spec.?template.?spec.?priorityClassName` `.?spec.?template.?metadata.?labels[?"kueue.x-k8s.io/priority-class"]` }}
{{- range list "queue-name" "priority-class" "max-exec-time-seconds" }}
{{- $paths = append $paths (printf `.metadata.?labels[?"kueue.x-k8s.io/%s"]` .) }}
{{- end -}}
oldObject != null && object.metadata.?labels[?"kueue.x-k8s.io/queue-name"].hasValue() && (
{{- range $paths }}
object{{ . }}.orValue("") != oldObject{{ . }}.orValue("") ||
{{- end }}
false)
{{- end }}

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

{{/* Admission rules for those kinds. */}}
{{- define "wq.workWrites" -}}
{{- range include "wq.workRules" . | fromYamlArray }}
- {{ merge (dict "apiVersions" (list "*") "operations" (list "CREATE" "UPDATE") "scope" "Namespaced") . | toJson }}
{{- end }}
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
