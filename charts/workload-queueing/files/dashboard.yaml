# The chart turns this into Grafana's JSON.
title: Workload queueing
uid: workload-queueing
schemaVersion: 39
refresh: 1m
time: {from: now-6h, to: now}
templating:
  list:
    - {name: datasource, type: datasource, query: prometheus}
    - name: queue
      type: query
      datasource: &prometheus {type: prometheus, uid: "${datasource}"}
      query: label_values(kueue_pending_workloads, cluster_queue)
      refresh: 2
      multi: true
      includeAll: true
      allValue: ".*"
panels:
  - title: Phase
    type: stat
    datasource: *prometheus
    gridPos: {x: 0, "y": 0, w: 6, h: 4}
    options: {textMode: name, graphMode: none}
    targets:
      - refId: A
        expr: max by (phase) (wq_addon_phase) == 1
        legendFormat: "{{phase}}"
        instant: true
  - title: Kueue available
    type: stat
    datasource: *prometheus
    gridPos: {x: 6, "y": 0, w: 6, h: 4}
    fieldConfig: {defaults: {unit: bool_yes_no}}
    targets:
      - refId: A
        expr: max(wq_kueue_available)
        instant: true
  - title: GPU quota and ceiling
    type: stat
    datasource: *prometheus
    gridPos: {x: 12, "y": 0, w: 12, h: 4}
    targets:
      - refId: A
        expr: max(wq_gpu_quota)
        legendFormat: "quota"
        instant: true
      - refId: B
        expr: max by (bound) (wq_gpu_ceiling)
        legendFormat: "{{bound}}"
        instant: true
  - title: Accelerators in use, against quota
    type: timeseries
    datasource: *prometheus
    gridPos: {x: 0, "y": 4, w: 12, h: 8}
    targets:
      - refId: A
        expr: sum by (cluster_queue, flavor) (kueue_cluster_queue_resource_usage{replica_role!="follower", cluster_queue=~"$queue", resource=~".+/.+"})
        legendFormat: "{{cluster_queue}} {{flavor}}"
      - refId: B
        expr: sum by (cluster_queue, flavor) (kueue_cluster_queue_nominal_quota{replica_role!="follower", cluster_queue=~"$queue", resource=~".+/.+"} < 1e9)
        legendFormat: "{{cluster_queue}} {{flavor}} quota"
  - title: Workloads admitted and waiting
    type: timeseries
    datasource: *prometheus
    gridPos: {x: 12, "y": 4, w: 12, h: 8}
    targets:
      - refId: A
        expr: sum by (cluster_queue) (kueue_admitted_active_workloads{replica_role!="follower", cluster_queue=~"$queue"})
        legendFormat: "{{cluster_queue}} admitted"
      - refId: B
        expr: sum by (cluster_queue) (kueue_pending_workloads{replica_role!="follower", cluster_queue=~"$queue"})
        legendFormat: "{{cluster_queue}} waiting"
  - title: Time to admission, p95
    type: timeseries
    datasource: *prometheus
    gridPos: {x: 0, "y": 12, w: 12, h: 8}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - refId: A
        expr: histogram_quantile(0.95, sum by (cluster_queue, le) (rate(kueue_admission_wait_time_seconds_bucket{cluster_queue=~"$queue"}[30m])))
        legendFormat: "{{cluster_queue}}"
  - title: Stuck work and findings
    type: timeseries
    datasource: *prometheus
    gridPos: {x: 12, "y": 12, w: 12, h: 8}
    targets:
      - refId: A
        expr: max by (reason) (wq_stuck_workloads)
        legendFormat: "stuck: {{reason}}"
      - refId: B
        expr: max by (severity, reason) (wq_findings)
        legendFormat: "{{severity}}: {{reason}}"
  - title: GPU-hours in the time shown
    type: bargauge
    datasource: *prometheus
    gridPos: {x: 0, "y": 20, w: 12, h: 8}
    options: {orientation: horizontal}
    targets:
      - refId: A
        expr: sum by (cluster_queue, flavor) (increase(wq_gpu_seconds_total{cluster_queue=~"$queue"}[$__range])) / 3600
        legendFormat: "{{cluster_queue}} {{flavor}}"
        instant: true
  - title: Share of each budget that is used
    type: timeseries
    datasource: *prometheus
    gridPos: {x: 12, "y": 20, w: 12, h: 8}
    fieldConfig: {defaults: {unit: percentunit, min: 0}}
    targets:
      - refId: A
        expr: max by (cluster_queue) (wq_budget_used_gpu_seconds{cluster_queue=~"$queue"}) / max by (cluster_queue) (wq_budget_gpu_seconds)
        legendFormat: "{{cluster_queue}}"
  - title: Reconcile time, p95
    type: timeseries
    datasource: *prometheus
    gridPos: {x: 0, "y": 28, w: 12, h: 6}
    fieldConfig: {defaults: {unit: s}}
    targets:
      - refId: A
        expr: histogram_quantile(0.95, sum by (le) (rate(wq_reconcile_duration_seconds_bucket[30m])))
        legendFormat: "p95"
  - title: Reconcile errors
    type: timeseries
    datasource: *prometheus
    gridPos: {x: 12, "y": 28, w: 12, h: 6}
    targets:
      - refId: A
        expr: sum by (kind) (increase(wq_reconcile_errors_total[30m]))
        legendFormat: "{{kind}}"
