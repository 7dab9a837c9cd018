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

{{/* Whether the operator makes the add-on. With a spec, Helm does. */}}
{{- define "wq.createsAddon" -}}
{{ if and .Values.addon.create (not .Values.addon.spec) }}true{{ end }}
{{- end }}
