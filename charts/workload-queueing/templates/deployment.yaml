{{- $kueue := .Values.kueue }}
{{- /* With --reuse-values, a value that an earlier chart lacked has no default. */}}
{{- $healthPort := .Values.healthPort | default 8081 | int }}
{{- $webhookPort := .Values.webhookPort | default 9443 | int }}
{{- if eq $healthPort $webhookPort }}
{{- fail "healthPort and webhookPort are the same; change one" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
{{ include "wq.metadata" (list . "workload-queueing") }}
spec:
  replicas: {{ .Values.replicas }}
  {{- if .Values.hostNetwork }}
  # A new pod cannot have the ports of an old one on its node.
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
  {{- end }}
  selector:
    matchLabels:
      {{- include "wq.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wq.labels" . | fromYaml | mustMergeOverwrite (deepCopy (.Values.podLabels | default dict)) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: workload-queueing
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - --namespace={{ .Release.Namespace }}
            - --health-port={{ $healthPort }}
            - --webhook-port={{ $webhookPort }}
            - --history-size={{ .Values.historySizeMiB | default 16 | int }}
            - --log-level={{ .Values.log.level }}
            - --log-format={{ .Values.log.format }}
            {{- if include "wq.createsAddon" . }}
            - --create-addon
            - --helm-release={{ .Release.Name }}
            {{- end }}
            {{- with .Values.clusterName }}
            {{ include "wq.arg" (list "cluster-name" .) }}
            {{- end }}
            {{- range .Values.excludedNamespaces }}
            - --excluded-namespace={{ . }}
            {{- end }}
            {{- with .Values.autoscalerNamespace }}
            - --autoscaler-namespace={{ . }}
            {{- end }}
            {{- if .Values.webhook.strict }}
            - --webhook-strict
            {{- end }}
            - --kueue-mode={{ $kueue.mode }}
            - --kueue-namespace={{ $kueue.namespace }}
            {{- if eq $kueue.mode "existing" }}
            - --kueue-config-map={{ $kueue.configMap }}
            {{- else }}
            - --kueue-releases=/usr/share/workload-queueing/kueue
            {{- if $kueue.releases }}
            - --kueue-releases=/releases
            {{- end }}
            {{- with $kueue.image }}
            {{ include "wq.arg" (list "kueue-image" .) }}
            {{- end }}
            {{- range $kueue.imagePullSecrets }}
            {{ include "wq.arg" (list "kueue-image-pull-secret" (include "wq.secretName" .)) }}
            {{- end }}
            {{- range $key, $value := $kueue.nodeSelector }}
            {{ include "wq.arg" (list "kueue-node-selector" (printf "%s=%s" $key $value)) }}
            {{- end }}
            {{- range $kueue.tolerations }}
            {{ include "wq.arg" (list "kueue-toleration" (toJson .)) }}
            {{- end }}
            {{- with $kueue.priorityClassName }}
            {{ include "wq.arg" (list "kueue-priority-class" .) }}
            {{- end }}
            {{- if $kueue.hostNetwork }}
            - --kueue-host-network
            {{- end }}
            {{- if $kueue.visibility }}
            - --kueue-visibility
            {{- end }}
            {{- end }}
          env:
            - {name: WQ_BIND_ADDRESS, value: "::"}
            # With a heap for each thread, what one has freed is of no use to the next.
            - {name: MALLOC_ARENA_MAX, value: "1"}
            - name: WQ_IDENTITY
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: health, containerPort: {{ $healthPort }}}
            - {name: webhook, containerPort: {{ $webhookPort }}}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- if $kueue.releases }}
          volumeMounts:
            - {name: releases, mountPath: /releases, readOnly: true}
          {{- end }}
      {{- with $kueue.releases }}
      volumes:
        - {{ merge (dict "name" "releases") . | toJson }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "wq.selector" . | nindent 14 }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ include "wq.secretName" . | quote }}
        {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{ toJson . }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
