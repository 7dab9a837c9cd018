{{- /* An upgrade with --reuse-values may lack the value, which then means on. */}}
{{- if ne (toString .Values.guardAdopted) "false" }}
# The Helm release or Git source that made an adopted object still lists it, and deleting a CRD deletes every Workload.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "wq.clusterMetadata" (list . "workload-queueing-guard") }}
spec:
  matchConstraints:
    objectSelector:
      matchLabels: {platform.astropulse.io/guarded: "true"}
    resourceRules:
      - apiGroups: [kueue.x-k8s.io]
        resources: [clusterqueues, cohorts, localqueues, resourceflavors, topologies, workloadpriorityclasses]
        apiVersions: ["*"]
        operations: [DELETE]
      - apiGroups: ["", admissionregistration.k8s.io, apiextensions.k8s.io, apps, rbac.authorization.k8s.io]
        resources:
          - clusterrolebindings
          - clusterroles
          - customresourcedefinitions
          - deployments
          - mutatingwebhookconfigurations
          - rolebindings
          - roles
          - secrets
          - serviceaccounts
          - services
          - validatingwebhookconfigurations
        apiVersions: ["*"]
        operations: [DELETE]
  matchConditions:
    - name: a-queue-or-a-part-of-kueue
      expression: >-
        request.resource.group == "kueue.x-k8s.io" || !has(request.namespace) ||
        request.namespace in ["", {{ .Values.kueue.namespace | quote }}]
    - name: not-the-operator-or-a-namespaces-deletion
      expression: >-
        !(request.userInfo.username in [
        "system:serviceaccount:{{ .Release.Namespace }}:workload-queueing",
        "system:serviceaccount:kube-system:namespace-controller",
        "system:kube-controller-manager"])
  validations:
    - expression: "false"
      reason: Forbidden
      message: >-
        workload-queueing has adopted this object. Remove it from the add-on or, to delete it all the same,
        first remove its label platform.astropulse.io/guarded
---
{{ include "wq.denyBinding" (list . "workload-queueing-guard") }}
{{- end }}
