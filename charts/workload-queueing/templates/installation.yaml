# The operator fills this in: its settings, for wq plan, and whether it has created the first add-on.
apiVersion: v1
kind: ConfigMap
{{ include "wq.metadata" (list . "workload-queueing-installation") }}
