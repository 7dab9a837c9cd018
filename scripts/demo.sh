#!/usr/bin/env bash
# The demo. `make demo` runs it inside a sandbox, which sets KUBECONFIG and PATH.
set -euo pipefail

if [[ $(kubectl config current-context 2>/dev/null) != sandbox ]]; then
  echo "demo.sh runs only in the sandbox; use make demo" >&2
  exit 2
fi

step() { printf '\n# %s\n' "$*"; }
show() {
  printf '$ %s\n' "$*"
  "$@"
}
await() { kubectl wait --timeout=2m "$@" >/dev/null; }
await_phase() {
  await k8sclusteraddon/workload-queueing --for=create
  local generation
  generation=$(kubectl get k8sclusteraddon/workload-queueing -o 'jsonpath={.metadata.generation}')
  await k8sclusteraddon/workload-queueing --for="jsonpath={.status.observedGeneration}=$generation"
  await k8sclusteraddon/workload-queueing --for="jsonpath={.status.phase}=$1"
}

step "A cluster with two nodes of 4 GPUs"
for name in gpu-1 gpu-2; do
  kubectl create -f - <<EOF
apiVersion: v1
kind: Node
metadata: {name: $name}
spec: {taints: [{key: nvidia.com/gpu, effect: NoSchedule}]}
status: {capacity: {cpu: "64", memory: 512Gi, nvidia.com/gpu: "4"}}
EOF
done
kubectl create namespace ml

step "The chart alone ends with Kueue running and a queue that holds every GPU"
show helm install workload-queueing charts/workload-queueing -n workload-queueing --create-namespace --wait | sed -n '1p;/^STATUS/p'
await_phase Deployed
show kubectl get k8sclusteraddon

step "Two teams share the GPUs. First the plan, then the apply"
show wq plan -f examples/two-teams.yaml
show kubectl apply --server-side -f examples/two-teams.yaml
await_phase Deployed

step "Two Jobs of 6 GPUs: the first borrows 2 and runs, and the second hears why it waits and until when"
first=$(kubectl create -f examples/workloads/job.yaml -o name)
await -n ml "$first" --for='jsonpath={.status.ready}=3'
second=$(kubectl create -f examples/workloads/job.yaml -o name)
await clusterqueue/training --for='jsonpath={.status.pendingWorkloads}=1'
show wq status
show wq list -n ml
show wq why -n ml "$second"

step "A model of three one-GPU replicas gets the two GPUs that are left"
show kubectl apply -f examples/workloads/model.yaml
await -n ml deployment/llm --for='jsonpath={.status.readyReplicas}=2'
await clusterqueue/inference --for='jsonpath={.status.pendingWorkloads}=1'
show wq status -n ml deployment/llm

step "A recorded week is replayed, to see what letting inference take back its GPUs would do"
show wq replay -f examples/history/reclaim.yaml --history examples/history/week.csv

step "A quota that the cluster could never provide is refused, and nothing changes"
greedy=$HOME/greedy.yaml
sed 's/quota: {gpu: 4}/quota: {gpu: 16}/' examples/two-teams.yaml >"$greedy"
(cd "$HOME" && show wq plan -f greedy.yaml) && exit 1
kubectl apply --server-side -f "$greedy" >/dev/null 2>&1
await_phase Refused
show kubectl get k8sclusteraddon

step "Done. make up starts a sandbox that stays"
