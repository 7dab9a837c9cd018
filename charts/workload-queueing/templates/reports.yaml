# How wq asks the operator. One is only ever created as a dry run, and the operator's webhook fills in its answer.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
{{ include "wq.clusterMetadata" (list . "queuereports.platform.astropulse.io") }}
spec:
  group: platform.astropulse.io
  scope: Namespaced
  names: {kind: QueueReport, listKind: QueueReportList, plural: queuereports, singular: queuereport}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: A question from wq to the operator. Its format is private; use wq with -o json.
          type: object
          properties:
            question: {type: string}
            answer: {type: string}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "wq.clusterMetadata" (list . "workload-queueing-reports") }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [platform.astropulse.io]
        apiVersions: ["*"]
        resources: [queuereports]
        operations: [CREATE]
  validations:
    - expression: has(request.dryRun) && request.dryRun
      message: a QueueReport is never stored; use wq, which creates it as a dry run
---
{{ include "wq.denyBinding" (list . "workload-queueing-reports") }}
