groups:
  - name: workload-queueing
    rules:
      - alert: WorkloadQueueingHasNoLeader
        expr: absent(wq_leader == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No copy of the operator leads, so nothing is applied or repaired. Kueue goes on admitting.
      - alert: WorkloadQueueingKueueUnavailable
        expr: max(wq_kueue_available) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Kueue is down, so work that names a queue cannot be submitted. The add-on's status has the cause.
      - alert: WorkloadQueueingAddonStalled
        expr: max by (phase) (wq_addon_phase{phase=~"Refused|Failed"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The add-on is {{ $labels.phase }}. kubectl get k8sclusteraddon says why.
      - alert: WorkloadQueueingReconcileErrors
        expr: sum(rate(wq_reconcile_errors_total{kind!="conflict"}[10m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The operator's requests keep failing. Its log names them.
      - alert: WorkloadQueueingQuotaAboveCeiling
        expr: max(wq_gpu_quota) > max(wq_gpu_ceiling{bound="at_most"})
        for: 30m
        labels: {severity: info}
        annotations:
          summary: The queues declare more GPUs than the cluster can provision. wq capacity shows the ceiling.
      - alert: WorkloadQueueingWorkIsStuck
        expr: max by (reason) (wq_stuck_workloads) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} pieces of work are stuck with {{ $labels.reason }}. wq status lists them."
      - alert: WorkloadQueueingBudgetIsLow
        expr: max by (cluster_queue) (wq_budget_used_gpu_seconds) / max by (cluster_queue) (wq_budget_gpu_seconds) >= 0.8
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster_queue }} has used {{ $value | humanizePercentage }} of its GPU budget. wq status says when that starts anew."
      - alert: WorkloadQueueingRecordIsBehind
        expr: max(wq_record_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Runs are not being recorded, so wq usage lacks them. The operator's log has the cause.
      - alert: WorkloadQueueingQueueIsStarved
        expr: |-
          sum by (cluster_queue) (kueue_pending_workloads{replica_role!="follower"}) > 0
          unless sum by (cluster_queue) (kueue_admitted_active_workloads{replica_role!="follower"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Work has waited in {{ $labels.cluster_queue }} for an hour while none of its work runs. wq why says why.
