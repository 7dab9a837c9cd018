# The operator issues its own certificate into this Secret, and sets each caBundle and path below.
apiVersion: v1
kind: Secret
{{ include "wq.metadata" (list . "workload-queueing-webhook") }}
---
apiVersion: v1
kind: Service
{{ include "wq.metadata" (list . "workload-queueing-webhook") }}
spec:
  selector:
    {{- include "wq.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: webhook}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "wq.clusterMetadata" (list . "workload-queueing-admission") }}
webhooks:
  # Whatever gets past it is refused in status.
  {{- include "wq.webhook" (list . "addon" 5) | nindent 2 }}
    rules:
      - apiGroups: [platform.astropulse.io]
        apiVersions: [v1]
        resources: [k8sclusteraddons]
        operations: [CREATE, UPDATE]
        scope: Cluster
  # Whatever gets past it waits in Kueue, and gets an Event that says why.
  {{- include "wq.webhook" (list . "deployment" 5) | nindent 2 }}
    objectSelector:
      matchExpressions: [{key: kueue.x-k8s.io/queue-name, operator: Exists}]
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        operations: [CREATE, UPDATE]
        scope: Namespaced
  # Whatever gets past it runs on, and counts against the limits from then.
  {{- include "wq.webhook" (list . "growth" 5) | nindent 2 }}
    objectSelector:
      matchExpressions: [{key: kueue.x-k8s.io/queue-name, operator: Exists}]
    matchConditions:
      - name: elastic-and-growing
        expression: >-
          object.metadata.?annotations[?"kueue.x-k8s.io/elastic-job"].orValue("") == "true" &&
          object.spec.?parallelism.orValue(1) > oldObject.spec.?parallelism.orValue(1)
    rules:
      - apiGroups: [batch]
        apiVersions: [v1]
        resources: [jobs]
        operations: [UPDATE]
        scope: Namespaced
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "wq.clusterMetadata" (list . "workload-queueing-admission") }}
webhooks:
  {{- /* Each pair is one webhook, in which the API server tells the operator of a right by the path that it calls. */}}
  {{- range $name, $not := dict "report" "!" "whole-report" "" }}
  {{- include "wq.webhook" (list $ $name 10) | nindent 2 }}
    matchConditions:
      - name: may-see-all-work
        expression: '{{ $not }}authorizer.group("kueue.x-k8s.io").resource("workloads").check("list").allowed()'
    rules:
      - apiGroups: [platform.astropulse.io]
        apiVersions: [v1]
        resources: [queuereports]
        operations: [CREATE]
        scope: Namespaced
  {{- end }}
  {{- range $name, $not := dict "submitter" "!" "controller" "" }}
  {{- include "wq.webhook" (list $ $name 2) | nindent 2 }}
    matchConditions:
      - name: may-need-its-stamp-or-its-limits
        expression: {{ printf "(%s) || %s" (include "wq.needsStamp" $ | trim) (include "wq.touchesLimits" $) | replace "\n" " " | quote }}
      - name: may-create-it-anywhere
        expression: '{{ $not }}{{ include "wq.isController" $ }}'
      - name: queued-namespace
        expression: '!(request.namespace in {{ concat (list "kube-system" $.Release.Namespace $.Values.kueue.namespace) ($.Values.excludedNamespaces | default list) | toJson }})'
    rules:
      {{- include "wq.workWrites" $ | nindent 6 }}
  {{- end }}
  # Whatever gets past it is deactivated once the operator is back.
  {{- include "wq.webhook" (list . "gate" 2) | nindent 2 }}
    matchConditions:
      - name: new-to-its-queue-or-of-another-shape
        expression: >-
          oldObject == null || object.spec.?queueName != oldObject.spec.?queueName || object.spec.podSets != oldObject.spec.podSets
    rules:
      - apiGroups: [kueue.x-k8s.io]
        apiVersions: [v1beta2]
        resources: [workloads]
        operations: [CREATE, UPDATE]
        scope: Namespaced
