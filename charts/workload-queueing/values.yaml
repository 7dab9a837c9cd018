addon:
  # With no spec, the operator creates an empty add-on once, on first install. With false, nothing does.
  create: true
  # The add-on's spec. If set, the add-on is part of the release, and is kept on helm uninstall.
  spec: {}

# This cluster's name. An add-on that names another cluster is refused.
clusterName: ""

# Namespaces that are never queued, and never held up while Kueue is down. kube-system, Kueue's
# namespace and the operator's own always are. List your CNI's and CSI's here.
excludedNamespaces: []

# Where the cluster autoscaler keeps its status, if that is not kube-system or openshift-machine-api.
# Whoever can write ConfigMaps there sets the GPU ceiling.
autoscalerNamespace: ""

# An admission policy that keeps the Helm release or Git source of an adopted object from deleting it.
guardAdopted: true

# How many MiB of ConfigMaps the single runs of wq history may take. The oldest go first. Totals by day are kept apart.
historySizeMiB: 16

webhook:
  # Also deny an add-on that does not fit the cluster as it is now, instead of warning.
  strict: false

kueue:
  # install: the operator installs and owns Kueue. existing: it keeps only the queues.
  mode: install
  namespace: kueue-system
  # For existing: the ConfigMap that holds that Kueue's Configuration.
  configMap: kueue-manager-config
  # The rest is for install.
  # A mirror of Kueue's image. Without a tag or digest, the release's tag is added.
  image: ""
  # Secrets in Kueue's namespace, as names or as {name: ...}.
  imagePullSecrets: []
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""
  # For an API server that cannot reach pods, as on EKS with an overlay CNI. A restart then needs a spare node.
  hostNetwork: false
  # Kueue's visibility API. While Kueue is down, it stalls the deletion of every namespace.
  visibility: false
  # A volume source with further upstream manifests.yaml files, plain or gzipped, for spec.version
  # to choose from. For example: {configMap: {name: kueue-releases}}
  releases: {}

monitoring:
  # ServiceMonitors for the operator and for the Kueue that it installs. Needs the Prometheus operator.
  serviceMonitor: false
  # A Secret in the release's namespace whose key "token" is for scraping Kueue. Without one, Prometheus
  # reads its own token from a file, which OpenShift's user monitoring forbids.
  kueueTokenSecret: ""
  # A PrometheusRule with the alerts of files/rules.yaml. Needs the Prometheus operator.
  rules: false
  # Labels on those two, for a Prometheus that selects by label.
  labels: {}
  # A ConfigMap with a Grafana dashboard, labelled for Grafana's sidecar.
  dashboard: false

# The rest is for the operator's own pods.
image:
  repository: workload-queueing
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
replicas: 2
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []
priorityClassName: ""
# As kueue.hostNetwork. To share a node with such a Kueue, change both ports: it has the same.
hostNetwork: false
healthPort: 8081
webhookPort: 9443
podAnnotations: {}
podLabels: {}
log:
  # error, warn, info or debug.
  level: info
  # json or text.
  format: json
