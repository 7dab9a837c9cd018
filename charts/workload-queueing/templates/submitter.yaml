# The webhook that stamps work fails open. The API server itself checks this, so it holds even then.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "wq.clusterMetadata" (list . "workload-queueing-submitter") }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      {{- include "wq.workWrites" . | nindent 6 }}
  {{- $stamp := include "wq.stamp" . }}
  validations:
    - expression: >-
        !object{{ $stamp }}.hasValue() || object{{ $stamp }}.value() == request.userInfo.username ||
        oldObject != null && object{{ $stamp }} == oldObject{{ $stamp }} || {{ include "wq.isController" . }}
      message: the annotation platform.astropulse.io/submitted-by has another's name; drop it
    - expression: >-
        {{- range list "template" "jobTemplate" "jobTemplate.?spec.?template" }}
        !object.?spec.?{{ . }}{{ $stamp }}.hasValue() &&
        {{- end }}
        true || {{ include "wq.isController" . }}
      message: the annotation platform.astropulse.io/submitted-by does not belong in a template; drop it
---
{{ include "wq.denyBinding" (list . "workload-queueing-submitter") }}
