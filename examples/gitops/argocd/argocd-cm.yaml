# Merge this key into Argo CD's own ConfigMap. Without it, a refused add-on passes for synced and well.
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  resource.customizations.health.platform.astropulse.io_K8sClusterAddon: |
    local status = obj.status
    if status == nil or status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the operator to see this spec"}
    end
    local health = "Progressing"
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" and condition.status == "True" then
        health = "Healthy"
      elseif condition.type == "Stalled" and condition.status == "True" then
        health = "Degraded"
      elseif condition.type == "Ready" and (condition.reason == "Paused" or condition.reason == "DryRun") then
        health = "Suspended"
      end
    end
    return {status = health, message = status.message}
