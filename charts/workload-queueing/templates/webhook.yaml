# The operator issues its own certificate into this Secret, and sets caBundle below.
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
{{ include "wq.clusterMetadata" (list . "workload-queueing") }}
webhooks:
  - name: addon.platform.astropulse.io
    admissionReviewVersions: [v1]
    sideEffects: None
    # Whatever gets past it is refused in status, so it need never block an apply.
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: workload-queueing-webhook
        namespace: {{ .Release.Namespace | quote }}
        path: /validate-addon
    rules:
      - apiGroups: [platform.astropulse.io]
        apiVersions: [v1]
        resources: [k8sclusteraddons]
        operations: [CREATE, UPDATE]
        scope: Cluster
  - name: deployment.platform.astropulse.io
    admissionReviewVersions: [v1]
    sideEffects: None
    # Whatever gets past it waits in Kueue, and gets an Event that says why.
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service:
        name: workload-queueing-webhook
        namespace: {{ .Release.Namespace | quote }}
        path: /validate-deployment
    objectSelector:
      matchExpressions: [{key: kueue.x-k8s.io/queue-name, operator: Exists}]
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        operations: [CREATE, UPDATE]
        scope: Namespaced
