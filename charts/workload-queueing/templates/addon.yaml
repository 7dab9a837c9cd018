{{- if and .Values.addon.create .Values.addon.spec }}
apiVersion: platform.astropulse.io/v1
kind: K8sClusterAddon
{{ include "wq.clusterMetadata" (list . "workload-queueing") }}
  annotations:
    # Deleted together with the operator, it would wait for its finalizer for ever.
    helm.sh/resource-policy: keep
spec:
  {{- toYaml .Values.addon.spec | nindent 2 }}
{{- end }}
