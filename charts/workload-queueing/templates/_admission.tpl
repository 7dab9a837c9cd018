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

{{/* Admission rules for the kinds of wq.workRules. */}}
{{- define "wq.workWrites" -}}
{{- range include "wq.workRules" . | fromYamlArray }}
- {{ merge (dict "apiVersions" (list "*") "operations" (list "CREATE" "UPDATE") "scope" "Namespaced") . | toJson }}
{{- end }}
{{- end }}

{{/* Takes the root context and the name of a policy. */}}
{{- define "wq.denyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "wq.clusterMetadata" . }}
spec:
  policyName: {{ index . 1 }}
  validationActions: [Deny]
{{- end }}
