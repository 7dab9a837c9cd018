apiVersion: v2
name: workload-queueing
description: Runs Kueue from one short resource, and checks GPU quota against what the cluster can provision
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
keywords: [kueue, gpu, quota, queueing]
