apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: k8sclusteraddons.platform.astropulse.io
spec:
  group: platform.astropulse.io
  names:
    kind: K8sClusterAddon
    plural: k8sclusteraddons
    singular: k8sclusteraddon
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.queues.clusterQueues
      name: Queues
      type: integer
    - jsonPath: .status.gpuQuota
      name: GPU-Quota
      type: string
    - jsonPath: .status.capacity.atMost
      name: GPU-Capacity
      type: string
    - jsonPath: .status.kueueVersion
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: Runs Kueue and its queues, with GPU quota checked against what the cluster can provision.
        properties:
          spec:
            description: What to run and how to share it. Every field is optional, and leaving one out means its default.
            nullable: true
            properties:
              clusterName:
                description: The cluster that this file is for. It is named in messages, and an operator that was given another cluster name refuses the spec.
                maxLength: 253
                nullable: true
                type: string
              configuration:
                description: Kueue and its queues.
                nullable: true
                properties:
                  availability:
                    description: Standard runs one copy of Kueue. High runs two, spread over nodes, with a disruption budget. Unset is High once the cluster has two schedulable nodes that no autoscaler may remove.
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: "InvalidSpec: must be one of Standard, High"
                      rule: self in ["Standard","High"]
                  resources:
                    description: What each copy of Kueue requests and may use.
                    nullable: true
                    properties:
                      limits:
                        description: Default cpu 2 and memory 512Mi.
                        nullable: true
                        properties:
                          cpu:
                            description: A quantity of cores, such as 2 or 500m.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          memory:
                            description: A quantity of bytes, such as 1Gi.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      requests:
                        description: Default cpu 500m and memory 512Mi. A request above the default limit raises that limit.
                        nullable: true
                        properties:
                          cpu:
                            description: A quantity of cores, such as 2 or 500m.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          memory:
                            description: A quantity of bytes, such as 1Gi.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  workloadQueueing:
                    description: The queues, and what goes through them.
                    nullable: true
                    properties:
                      acknowledgedWarnings:
                        description: The reasons of warnings that are no longer given, such as DefaultQueueCapturesNamespace. No refusal is lifted.
                        items:
                          maxLength: 63
                          type: string
                        maxItems: 64
                        nullable: true
                        type: array
                      autoLocalQueues:
                        description: "Default true: a Deployment that names a ClusterQueue, and any work that names the default queue, gets a LocalQueue of that name. Any namespace may then use any queue that has no namespaceSelector."
                        nullable: true
                        type: boolean
                      builtInIgnoredResources:
                        description: Default true. False lets quota bind ephemeral storage, hugepages and network devices too.
                        nullable: true
                        type: boolean
                      clusterQueues:
                        description: The pools of quota. With none, one queue named "default" holds every GPU.
                        items:
                          properties:
                            admissionChecks:
                              description: The names of AdmissionChecks that work must pass before it starts, such as a ProvisioningRequest check.
                              items:
                                maxLength: 253
                                type: string
                              maxItems: 8
                              nullable: true
                              type: array
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations for the object, besides the operator's own.
                              nullable: true
                              type: object
                            borrowingLimit:
                              description: The most that it may borrow from its cohort, on top of its quota. Unset means all that is idle.
                              nullable: true
                              properties:
                                cpu:
                                  description: A quantity of cores, such as 64 or 0.5. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                flavors:
                                  description: "In place of gpu: a number or resources for each flavor. In a quota, the order is that of preference."
                                  items:
                                    properties:
                                      gpu:
                                        description: A whole number of that flavor's accelerators. 0 and unset mean what they do for gpu.
                                        maximum: 1000000000.0
                                        minimum: 0.0
                                        nullable: true
                                        pattern: ^[0-9]*$
                                        x-kubernetes-int-or-string: true
                                      name:
                                        description: The name of an entry of flavors.
                                        maxLength: 253
                                        nullable: true
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                        type: string
                                      resources:
                                        description: "In place of gpu: a quantity for each resource. The quota is then explicit, and has Kueue's meaning: 0 may borrow, and work that asks for any other resource never starts."
                                        nullable: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 256
                                  nullable: true
                                  type: array
                                gpu:
                                  description: A whole number of GPUs. 0 means none, not even borrowed. Unset means all of them for the only queue, and only borrowed ones for one of several.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                jobs:
                                  description: "Only in a ClusterQueue's quota: the most workloads at once, whatever their pods. Unset means no limit."
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                memory:
                                  description: A quantity of bytes, such as 256Gi. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                pods:
                                  description: A whole number of pods at once. Unset means no limit.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            budget:
                              description: How many GPU-hours it may use in a day, a week or a month.
                              nullable: true
                              properties:
                                gpuHours:
                                  description: The GPU-hours that the queue may reserve in each period, such as 500 or 0.5.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                per:
                                  description: Day, Week (from Monday) or Month (the default), in timeZone.
                                  nullable: true
                                  type: string
                                  x-kubernetes-validations:
                                  - message: "InvalidSpec: must be one of Day, Week, Month"
                                    rule: self in ["Day","Week","Month"]
                                whenSpent:
                                  description: Hold (the default) makes further GPU work wait for the next period. Warn only says so.
                                  nullable: true
                                  type: string
                                  x-kubernetes-validations:
                                  - message: "InvalidSpec: must be one of Hold, Warn"
                                    rule: self in ["Hold","Warn"]
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            closed:
                              description: True lets no namespace use the queue, so that it only lends.
                              nullable: true
                              type: boolean
                            cohort:
                              description: Queues with the same cohort lend each other unused quota. Empty means none.
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                              type: string
                            hold:
                              description: True stops admission. Running work goes on, and the add-on stays Deployed.
                              nullable: true
                              type: boolean
                            kueueSpec:
                              description: Further keys of the ClusterQueue's spec, such as flavorFungibility. A key that this entry sets too is refused.
                              nullable: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels for the object, besides the operator's own.
                              nullable: true
                              type: object
                            lendingLimit:
                              description: The most of its quota that it lends to its cohort. Unset means all of it.
                              nullable: true
                              properties:
                                cpu:
                                  description: A quantity of cores, such as 64 or 0.5. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                flavors:
                                  description: "In place of gpu: a number or resources for each flavor. In a quota, the order is that of preference."
                                  items:
                                    properties:
                                      gpu:
                                        description: A whole number of that flavor's accelerators. 0 and unset mean what they do for gpu.
                                        maximum: 1000000000.0
                                        minimum: 0.0
                                        nullable: true
                                        pattern: ^[0-9]*$
                                        x-kubernetes-int-or-string: true
                                      name:
                                        description: The name of an entry of flavors.
                                        maxLength: 253
                                        nullable: true
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                        type: string
                                      resources:
                                        description: "In place of gpu: a quantity for each resource. The quota is then explicit, and has Kueue's meaning: 0 may borrow, and work that asks for any other resource never starts."
                                        nullable: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 256
                                  nullable: true
                                  type: array
                                gpu:
                                  description: A whole number of GPUs. 0 means none, not even borrowed. Unset means all of them for the only queue, and only borrowed ones for one of several.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                jobs:
                                  description: "Only in a ClusterQueue's quota: the most workloads at once, whatever their pods. Unset means no limit."
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                memory:
                                  description: A quantity of bytes, such as 256Gi. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                pods:
                                  description: A whole number of pods at once. Unset means no limit.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: Unique among the ClusterQueues. Only an explicit queue, whose flavors list resources, may be named "default".
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                              type: string
                            namespaceSelector:
                              description: The namespaces that may use the queue. Unset means all.
                              nullable: true
                              properties:
                                matchExpressions:
                                  description: Further conditions, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: A label's key.
                                        nullable: true
                                        type: string
                                      operator:
                                        description: In, NotIn, Exists or DoesNotExist.
                                        nullable: true
                                        type: string
                                        x-kubernetes-validations:
                                        - message: "InvalidSpec: must be one of In, NotIn, Exists, DoesNotExist"
                                          rule: self in ["In","NotIn","Exists","DoesNotExist"]
                                      values:
                                        description: The values, for In and NotIn.
                                        items:
                                          type: string
                                        nullable: true
                                        type: array
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 16
                                  nullable: true
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: Labels that a namespace must have.
                                  nullable: true
                                  type: object
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            perUser:
                              description: Caps for each submitter. Further work waits, and holds no quota.
                              nullable: true
                              properties:
                                gpu:
                                  description: The most GPUs that one submitter's work may hold or stand in line for.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                jobs:
                                  description: The most workloads that one submitter may have running or in line.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            preemption:
                              description: LowerPriority (the default) evicts lower-priority work of this queue to make room. Never waits. LowerOrNewerEqualPriority also evicts newer work of the same priority.
                              nullable: true
                              type: string
                              x-kubernetes-validations:
                              - message: "InvalidSpec: must be one of LowerPriority, Never, LowerOrNewerEqualPriority"
                                rule: self in ["LowerPriority","Never","LowerOrNewerEqualPriority"]
                            priorityClasses:
                              description: The only priority classes that its work may name, its pods' own included. Unset means any.
                              items:
                                maxLength: 253
                                type: string
                              maxItems: 64
                              nullable: true
                              type: array
                            queueing:
                              description: BestEffortFIFO (the default) lets work that fits pass work that does not. StrictFIFO keeps the order.
                              nullable: true
                              type: string
                              x-kubernetes-validations:
                              - message: "InvalidSpec: must be one of BestEffortFIFO, StrictFIFO"
                                rule: self in ["BestEffortFIFO","StrictFIFO"]
                            quota:
                              description: The most that the queue's admitted work may request at once, before borrowing.
                              nullable: true
                              properties:
                                cpu:
                                  description: A quantity of cores, such as 64 or 0.5. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                flavors:
                                  description: "In place of gpu: a number or resources for each flavor. In a quota, the order is that of preference."
                                  items:
                                    properties:
                                      gpu:
                                        description: A whole number of that flavor's accelerators. 0 and unset mean what they do for gpu.
                                        maximum: 1000000000.0
                                        minimum: 0.0
                                        nullable: true
                                        pattern: ^[0-9]*$
                                        x-kubernetes-int-or-string: true
                                      name:
                                        description: The name of an entry of flavors.
                                        maxLength: 253
                                        nullable: true
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                        type: string
                                      resources:
                                        description: "In place of gpu: a quantity for each resource. The quota is then explicit, and has Kueue's meaning: 0 may borrow, and work that asks for any other resource never starts."
                                        nullable: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 256
                                  nullable: true
                                  type: array
                                gpu:
                                  description: A whole number of GPUs. 0 means none, not even borrowed. Unset means all of them for the only queue, and only borrowed ones for one of several.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                jobs:
                                  description: "Only in a ClusterQueue's quota: the most workloads at once, whatever their pods. Unset means no limit."
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                memory:
                                  description: A quantity of bytes, such as 256Gi. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                pods:
                                  description: A whole number of pods at once. Unset means no limit.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            reclaim:
                              description: "Whether it takes lent quota back by evicting the borrower: Never (the default), LowerPriority or Any."
                              nullable: true
                              type: string
                              x-kubernetes-validations:
                              - message: "InvalidSpec: must be one of Never, LowerPriority, Any"
                                rule: self in ["Never","LowerPriority","Any"]
                            runTime:
                              description: How long its work may run. Models and other long-running kinds are exempt, as is work that runs already.
                              nullable: true
                              properties:
                                default:
                                  description: "For work that states none in the label kueue.x-k8s.io/max-exec-time-seconds, such as 8h. Default: max."
                                  maxLength: 32
                                  nullable: true
                                  type: string
                                max:
                                  description: Work that asks for more is denied. From 10s, with the units s, m, h and d.
                                  maxLength: 32
                                  nullable: true
                                  type: string
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            weight:
                              description: With fairSharing, its share of the cohort's idle quota against the others' weights. Default 1.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            windows:
                              description: Other quotas for certain times. The first that matches wins.
                              items:
                                properties:
                                  days:
                                    description: "In place of from and until: the days on which it starts each week. Unset means every day."
                                    items:
                                      enum:
                                      - Mon
                                      - Tue
                                      - Wed
                                      - Thu
                                      - Fri
                                      - Sat
                                      - Sun
                                      type: string
                                    maxItems: 7
                                    nullable: true
                                    type: array
                                  end:
                                    description: When it ends. One that is no later than start is on the next day. Default 00:00.
                                    maxLength: 32
                                    nullable: true
                                    type: string
                                  from:
                                    description: When it starts, such as 2027-03-01T09:00:00Z. Without an offset it is in timeZone. Unset means at once.
                                    maxLength: 64
                                    nullable: true
                                    type: string
                                  quota:
                                    description: The keys of the queue's quota that are others meanwhile. Flavors are matched by name.
                                    nullable: true
                                    properties:
                                      cpu:
                                        description: A quantity of cores, such as 64 or 0.5. Unset or empty means no limit but the cluster.
                                        nullable: true
                                        x-kubernetes-preserve-unknown-fields: true
                                      flavors:
                                        description: "In place of gpu: a number or resources for each flavor. In a quota, the order is that of preference."
                                        items:
                                          properties:
                                            gpu:
                                              description: A whole number of that flavor's accelerators. 0 and unset mean what they do for gpu.
                                              maximum: 1000000000.0
                                              minimum: 0.0
                                              nullable: true
                                              pattern: ^[0-9]*$
                                              x-kubernetes-int-or-string: true
                                            name:
                                              description: The name of an entry of flavors.
                                              maxLength: 253
                                              nullable: true
                                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                              type: string
                                            resources:
                                              description: "In place of gpu: a quantity for each resource. The quota is then explicit, and has Kueue's meaning: 0 may borrow, and work that asks for any other resource never starts."
                                              nullable: true
                                              type: object
                                              x-kubernetes-preserve-unknown-fields: true
                                          required:
                                          - name
                                          type: object
                                          x-kubernetes-preserve-unknown-fields: true
                                        maxItems: 256
                                        nullable: true
                                        type: array
                                      gpu:
                                        description: A whole number of GPUs. 0 means none, not even borrowed. Unset means all of them for the only queue, and only borrowed ones for one of several.
                                        maximum: 1000000000.0
                                        minimum: 0.0
                                        nullable: true
                                        pattern: ^[0-9]*$
                                        x-kubernetes-int-or-string: true
                                      jobs:
                                        description: "Only in a ClusterQueue's quota: the most workloads at once, whatever their pods. Unset means no limit."
                                        maximum: 1000000000.0
                                        minimum: 0.0
                                        nullable: true
                                        pattern: ^[0-9]*$
                                        x-kubernetes-int-or-string: true
                                      memory:
                                        description: A quantity of bytes, such as 256Gi. Unset or empty means no limit but the cluster.
                                        nullable: true
                                        x-kubernetes-preserve-unknown-fields: true
                                      pods:
                                        description: A whole number of pods at once. Unset means no limit.
                                        maximum: 1000000000.0
                                        minimum: 0.0
                                        nullable: true
                                        pattern: ^[0-9]*$
                                        x-kubernetes-int-or-string: true
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  start:
                                    description: The time of day at which it starts, as HH:MM in timeZone. Default 00:00.
                                    maxLength: 32
                                    nullable: true
                                    type: string
                                  until:
                                    description: When it ends. Unset means never.
                                    maxLength: 64
                                    nullable: true
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 16
                              nullable: true
                              type: array
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          x-kubernetes-validations:
                          - fieldPath: .name
                            message: "ReservedQueueName: \"default\" is the queue that the operator makes when none is declared; choose another name"
                            rule: self.name != 'default' || has(self.kueueSpec) || has(self.quota) && has(self.quota.flavors) && size(self.quota.flavors) > 0 && has(self.quota.flavors[0].resources)
                        maxItems: 2000
                        nullable: true
                        type: array
                      cohorts:
                        description: Cohorts that have a parent, quota, limits or a weight. Any other exists by being named.
                        items:
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations for the object, besides the operator's own.
                              nullable: true
                              type: object
                            borrowingLimit:
                              description: The most that everything below it may borrow from the parent together. Unset means all that is idle.
                              nullable: true
                              properties:
                                cpu:
                                  description: A quantity of cores, such as 64 or 0.5. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                flavors:
                                  description: "In place of gpu: a number or resources for each flavor. In a quota, the order is that of preference."
                                  items:
                                    properties:
                                      gpu:
                                        description: A whole number of that flavor's accelerators. 0 and unset mean what they do for gpu.
                                        maximum: 1000000000.0
                                        minimum: 0.0
                                        nullable: true
                                        pattern: ^[0-9]*$
                                        x-kubernetes-int-or-string: true
                                      name:
                                        description: The name of an entry of flavors.
                                        maxLength: 253
                                        nullable: true
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                        type: string
                                      resources:
                                        description: "In place of gpu: a quantity for each resource. The quota is then explicit, and has Kueue's meaning: 0 may borrow, and work that asks for any other resource never starts."
                                        nullable: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 256
                                  nullable: true
                                  type: array
                                gpu:
                                  description: A whole number of GPUs. 0 means none, not even borrowed. Unset means all of them for the only queue, and only borrowed ones for one of several.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                jobs:
                                  description: "Only in a ClusterQueue's quota: the most workloads at once, whatever their pods. Unset means no limit."
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                memory:
                                  description: A quantity of bytes, such as 256Gi. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                pods:
                                  description: A whole number of pods at once. Unset means no limit.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            kueueSpec:
                              description: Further keys of the Cohort's spec, such as those of a newer Kueue. A key that this entry sets too is refused.
                              nullable: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels for the object, besides the operator's own.
                              nullable: true
                              type: object
                            lendingLimit:
                              description: The most that it lends to the parent, of its own and its members' quota. Unset means all of it.
                              nullable: true
                              properties:
                                cpu:
                                  description: A quantity of cores, such as 64 or 0.5. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                flavors:
                                  description: "In place of gpu: a number or resources for each flavor. In a quota, the order is that of preference."
                                  items:
                                    properties:
                                      gpu:
                                        description: A whole number of that flavor's accelerators. 0 and unset mean what they do for gpu.
                                        maximum: 1000000000.0
                                        minimum: 0.0
                                        nullable: true
                                        pattern: ^[0-9]*$
                                        x-kubernetes-int-or-string: true
                                      name:
                                        description: The name of an entry of flavors.
                                        maxLength: 253
                                        nullable: true
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                        type: string
                                      resources:
                                        description: "In place of gpu: a quantity for each resource. The quota is then explicit, and has Kueue's meaning: 0 may borrow, and work that asks for any other resource never starts."
                                        nullable: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 256
                                  nullable: true
                                  type: array
                                gpu:
                                  description: A whole number of GPUs. 0 means none, not even borrowed. Unset means all of them for the only queue, and only borrowed ones for one of several.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                jobs:
                                  description: "Only in a ClusterQueue's quota: the most workloads at once, whatever their pods. Unset means no limit."
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                memory:
                                  description: A quantity of bytes, such as 256Gi. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                pods:
                                  description: A whole number of pods at once. Unset means no limit.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            name:
                              description: Unique among the cohorts. A ClusterQueue joins it with its field cohort.
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                              type: string
                            parent:
                              description: The cohort that it lends to and borrows from. Empty means none.
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                              type: string
                            quota:
                              description: Quota of its own, on top of its members', which they all may borrow. Unset means none.
                              nullable: true
                              properties:
                                cpu:
                                  description: A quantity of cores, such as 64 or 0.5. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                flavors:
                                  description: "In place of gpu: a number or resources for each flavor. In a quota, the order is that of preference."
                                  items:
                                    properties:
                                      gpu:
                                        description: A whole number of that flavor's accelerators. 0 and unset mean what they do for gpu.
                                        maximum: 1000000000.0
                                        minimum: 0.0
                                        nullable: true
                                        pattern: ^[0-9]*$
                                        x-kubernetes-int-or-string: true
                                      name:
                                        description: The name of an entry of flavors.
                                        maxLength: 253
                                        nullable: true
                                        pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                                        type: string
                                      resources:
                                        description: "In place of gpu: a quantity for each resource. The quota is then explicit, and has Kueue's meaning: 0 may borrow, and work that asks for any other resource never starts."
                                        nullable: true
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                    required:
                                    - name
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 256
                                  nullable: true
                                  type: array
                                gpu:
                                  description: A whole number of GPUs. 0 means none, not even borrowed. Unset means all of them for the only queue, and only borrowed ones for one of several.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                jobs:
                                  description: "Only in a ClusterQueue's quota: the most workloads at once, whatever their pods. Unset means no limit."
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                                memory:
                                  description: A quantity of bytes, such as 256Gi. Unset or empty means no limit but the cluster.
                                  nullable: true
                                  x-kubernetes-preserve-unknown-fields: true
                                pods:
                                  description: A whole number of pods at once. Unset means no limit.
                                  maximum: 1000000000.0
                                  minimum: 0.0
                                  nullable: true
                                  pattern: ^[0-9]*$
                                  x-kubernetes-int-or-string: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            weight:
                              description: With fairSharing, its share of the parent's idle quota against the others' weights. Default 1.
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 2000
                        nullable: true
                        type: array
                      fairSharing:
                        description: Split a cohort's idle quota between its busy queues by their weights.
                        nullable: true
                        properties:
                          enabled:
                            description: Default false.
                            nullable: true
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      flavors:
                        description: Kinds of accelerator node, such as GPU types, spot pools or TPUs. Each has a ceiling of its own, and a queue takes from them with quota.flavors.
                        items:
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations for the object, besides the operator's own.
                              nullable: true
                              type: object
                            gpuCapacity:
                              description: How many of them the cluster can provision, where its objects do not show it.
                              maximum: 1000000000.0
                              minimum: 0.0
                              nullable: true
                              pattern: ^[0-9]*$
                              x-kubernetes-int-or-string: true
                            hold:
                              description: A reason, such as "driver upgrade until Friday". Nothing new is admitted to the flavor, and nothing is evicted.
                              maxLength: 256
                              nullable: true
                              type: string
                            hourlyPrice:
                              description: "The price of one of them for an hour. Default: gpuHourlyPrice."
                              nullable: true
                              x-kubernetes-preserve-unknown-fields: true
                            kueueSpec:
                              description: Further keys of the ResourceFlavor's spec, such as nodeTaints. A key that this entry sets too is refused.
                              nullable: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels for the object, besides the operator's own.
                              nullable: true
                              type: object
                            name:
                              description: Unique among the flavors. Names that start with "wq-" are reserved.
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                              type: string
                            nodeLabels:
                              additionalProperties:
                                type: string
                              description: Up to 8 labels that pick out its nodes. Admitted pods get them as a node selector.
                              nullable: true
                              type: object
                            resource:
                              description: "The resource that it counts, such as google.com/tpu. Default: the one that \"gpu\" counts. With \"none\", no toleration is added."
                              maxLength: 317
                              nullable: true
                              type: string
                            tolerations:
                              description: Added to admitted pods. Up to 7 beside the one for the resource's own NoSchedule taint, or 8 without.
                              items:
                                properties:
                                  effect:
                                    description: NoSchedule, PreferNoSchedule or NoExecute. Unset means all.
                                    nullable: true
                                    type: string
                                    x-kubernetes-validations:
                                    - message: "InvalidSpec: must be one of NoSchedule, PreferNoSchedule, NoExecute"
                                      rule: self in ["NoSchedule","PreferNoSchedule","NoExecute"]
                                  key:
                                    description: The taint's key. With Exists, leaving it out tolerates every taint.
                                    nullable: true
                                    type: string
                                  operator:
                                    description: Equal (the default) or Exists.
                                    nullable: true
                                    type: string
                                    x-kubernetes-validations:
                                    - message: "InvalidSpec: must be one of Equal, Exists"
                                      rule: self in ["Equal","Exists"]
                                  tolerationSeconds:
                                    description: For NoExecute, how long a pod stays after the taint appears.
                                    format: int32
                                    maximum: 2147483647.0
                                    minimum: 0.0
                                    nullable: true
                                    type: integer
                                  value:
                                    description: The taint's value, for Equal.
                                    nullable: true
                                    type: string
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              maxItems: 8
                              nullable: true
                              type: array
                            topology:
                              description: Node label keys, widest first, such as block, rack and kubernetes.io/hostname. Kueue then admits work only where it fits on real nodes, and can keep its pods within one of these.
                              items:
                                maxLength: 316
                                type: string
                              maxItems: 16
                              nullable: true
                              type: array
                            topologyName:
                              description: "In place of topology: the name of an entry of topologies."
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 256
                        nullable: true
                        type: array
                      gangScheduling:
                        description: Evict and requeue a workload whose pods do not all become ready in time.
                        nullable: true
                        properties:
                          enabled:
                            description: Default false. Turning it on evicts nothing that already runs.
                            nullable: true
                            type: boolean
                          timeout:
                            description: How long the pods have to become ready, from 1m to 24h. Default 10m. Allow for new nodes, image pulls and model loading.
                            maxLength: 32
                            nullable: true
                            type: string
                            x-kubernetes-validations:
                            - message: "InvalidSpec: must be a duration from 1m to 24h, such as 10m or 1h30m"
                              rule: self == '' || (self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) >= duration('1m') && duration(self) <= duration('24h'))
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      gpuCapacity:
                        description: How many GPUs the cluster can provision, for a cluster whose objects do not show it.
                        maximum: 1000000000.0
                        minimum: 0.0
                        nullable: true
                        pattern: ^[0-9]*$
                        x-kubernetes-int-or-string: true
                      gpuHourlyPrice:
                        description: The price of one GPU-hour in any flavor that states none, for the cost in wq usage.
                        nullable: true
                        x-kubernetes-preserve-unknown-fields: true
                      gpuResource:
                        description: The resource that "gpu" counts. Default nvidia.com/gpu, or the cluster's one other known accelerator if it has no NVIDIA GPU.
                        maxLength: 317
                        nullable: true
                        type: string
                      ignoredResources:
                        description: Prefixes of resource names that quota ignores, besides ephemeral storage, hugepages and network devices. A workload that asks for any other resource without a quota never starts.
                        items:
                          maxLength: 317
                          type: string
                        maxItems: 64
                        nullable: true
                        type: array
                      integrations:
                        description: The kinds that are queued. Default [batch/job]; a list replaces the default.
                        items:
                          enum:
                          - batch/job
                          - deployment
                          - statefulset
                          - pod
                          - jobset.x-k8s.io/jobset
                          - ray.io/rayjob
                          - ray.io/raycluster
                          - ray.io/rayservice
                          - kubeflow.org/mpijob
                          - trainer.kubeflow.org/trainjob
                          - workload.codeflare.dev/appwrapper
                          - leaderworkerset.x-k8s.io/leaderworkerset
                          - kubeflow.org/pytorchjob
                          - kubeflow.org/tfjob
                          - kubeflow.org/xgboostjob
                          - kubeflow.org/paddlejob
                          - kubeflow.org/jaxjob
                          - sparkoperator.k8s.io/sparkapplication
                          type: string
                        maxItems: 64
                        nullable: true
                        type: array
                      kueueConfiguration:
                        description: Further keys of Kueue's Configuration. Keys that other fields set are refused. If Kueue does not start with them, the old pods keep serving and the status says why.
                        nullable: true
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      localQueues:
                        description: The names under which namespaces reach the ClusterQueues. A workload picks one with the label kueue.x-k8s.io/queue-name.
                        items:
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations for the object, besides the operator's own.
                              nullable: true
                              type: object
                            clusterQueue:
                              description: The ClusterQueue that it leads to. Default "default", which exists while no queue is declared.
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                              type: string
                            kueueSpec:
                              description: Further keys of the LocalQueue's spec, such as stopPolicy. A key that this entry sets too is refused.
                              nullable: true
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels for the object, besides the operator's own.
                              nullable: true
                              type: object
                            name:
                              description: "Default: the ClusterQueue's name. One named \"default\" also takes the namespace's unlabelled work."
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)?$
                              type: string
                            namespace:
                              description: The namespace to make the LocalQueue in. It must exist.
                              maxLength: 63
                              nullable: true
                              pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                              type: string
                            namespaceSelector:
                              description: "In place of namespace: a LocalQueue in each namespace that matches, now and later."
                              nullable: true
                              properties:
                                matchExpressions:
                                  description: Further conditions, all of which must hold.
                                  items:
                                    properties:
                                      key:
                                        description: A label's key.
                                        nullable: true
                                        type: string
                                      operator:
                                        description: In, NotIn, Exists or DoesNotExist.
                                        nullable: true
                                        type: string
                                        x-kubernetes-validations:
                                        - message: "InvalidSpec: must be one of In, NotIn, Exists, DoesNotExist"
                                          rule: self in ["In","NotIn","Exists","DoesNotExist"]
                                      values:
                                        description: The values, for In and NotIn.
                                        items:
                                          type: string
                                        nullable: true
                                        type: array
                                    type: object
                                    x-kubernetes-preserve-unknown-fields: true
                                  maxItems: 16
                                  nullable: true
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: Labels that a namespace must have.
                                  nullable: true
                                  type: object
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 10000
                        nullable: true
                        type: array
                      priorityClasses:
                        description: Priorities that work picks with the label kueue.x-k8s.io/priority-class. They order a queue and decide preemption, and do not change a pod's own priority.
                        items:
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations for the object, besides the operator's own.
                              nullable: true
                              type: object
                            description:
                              description: When to use it, for people.
                              maxLength: 2048
                              nullable: true
                              type: string
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels for the object, besides the operator's own.
                              nullable: true
                              type: object
                            name:
                              description: Unique among the priority classes.
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                              type: string
                            value:
                              description: Higher goes first. Work without a class has its pods' priority, which is usually 0.
                              format: int32
                              maximum: 2147483647.0
                              minimum: -2147483648.0
                              nullable: true
                              type: integer
                          required:
                          - name
                          - value
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 256
                        nullable: true
                        type: array
                      queuedNamespaces:
                        description: Which namespaces are queued, and how much of their work.
                        nullable: true
                        properties:
                          selector:
                            description: Kueue leaves the work of any other namespace alone. Unset means all but those that the chart excludes.
                            nullable: true
                            properties:
                              matchExpressions:
                                description: Further conditions, all of which must hold.
                                items:
                                  properties:
                                    key:
                                      description: A label's key.
                                      nullable: true
                                      type: string
                                    operator:
                                      description: In, NotIn, Exists or DoesNotExist.
                                      nullable: true
                                      type: string
                                      x-kubernetes-validations:
                                      - message: "InvalidSpec: must be one of In, NotIn, Exists, DoesNotExist"
                                        rule: self in ["In","NotIn","Exists","DoesNotExist"]
                                    values:
                                      description: The values, for In and NotIn.
                                      items:
                                        type: string
                                      nullable: true
                                      type: array
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                maxItems: 16
                                nullable: true
                                type: array
                              matchLabels:
                                additionalProperties:
                                  type: string
                                description: Labels that a namespace must have.
                                nullable: true
                                type: object
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          unlabelledWork:
                            description: Default false. True holds work that names no queue too, until it names one.
                            nullable: true
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      timeZone:
                        description: An IANA name such as Europe/Berlin, for days, months and windows. Default UTC.
                        maxLength: 64
                        nullable: true
                        type: string
                      topologies:
                        description: Named layouts of nodes, which a flavor picks with topologyName.
                        items:
                          properties:
                            annotations:
                              additionalProperties:
                                type: string
                              description: Annotations for the object, besides the operator's own.
                              nullable: true
                              type: object
                            labels:
                              additionalProperties:
                                type: string
                              description: Labels for the object, besides the operator's own.
                              nullable: true
                              type: object
                            levels:
                              description: Node label keys, widest first. Kueue does not let them change.
                              items:
                                maxLength: 316
                                type: string
                              maxItems: 16
                              nullable: true
                              type: array
                            name:
                              description: Unique among the topologies. Names that start with "wq-" are reserved.
                              maxLength: 253
                              nullable: true
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$
                              type: string
                          required:
                          - name
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        maxItems: 64
                        nullable: true
                        type: array
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              options:
                description: How a change is carried out.
                nullable: true
                properties:
                  dryRun:
                    description: Check this spec and report the plan in status. The spec last accepted stays in force.
                    nullable: true
                    type: boolean
                  timeout:
                    description: How long a change or an outage may last before the phase is Failed, from 1s to 24h. Default 10m. The operator keeps trying afterwards.
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: "InvalidSpec: must be a duration from 1s to 24h, such as 10m or 1h30m"
                      rule: self == '' || (self.matches('^([0-9]+([.][0-9]+)?[smh])+$') && duration(self) >= duration('1s') && duration(self) <= duration('24h'))
                  waitForReady:
                    description: Default true. False reports Deployed once everything is applied, without waiting for the queues to be Active.
                    nullable: true
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
              version:
                description: The Kueue release, such as v0.19.2. Unset keeps the installed one, or installs the default.
                maxLength: 63
                nullable: true
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            default:
              observedGeneration: -1
            description: What the operator made of the spec, and how far it is.
            properties:
              capacity:
                description: How many GPUs the cluster can provision.
                nullable: true
                properties:
                  atLeast:
                    description: "What the cluster is known to be set up for: a number or \"unbounded\". Quota above it warns."
                    x-kubernetes-int-or-string: true
                  atMost:
                    description: "What the cluster cannot exceed: a number or \"unbounded\". Quota above it is refused."
                    x-kubernetes-int-or-string: true
                  flavors:
                    description: The same for each declared flavor.
                    items:
                      properties:
                        atLeast:
                          description: What the cluster is known to be set up for, of this flavor.
                          x-kubernetes-int-or-string: true
                        atMost:
                          description: What the cluster cannot exceed, of this flavor.
                          x-kubernetes-int-or-string: true
                        name:
                          description: The flavor's name.
                          type: string
                        resource:
                          description: The resource that it counts.
                          type: string
                        sources:
                          description: What is behind the two numbers. The status lists only the three largest.
                          items:
                            properties:
                              atLeast:
                                description: Its share of atLeast.
                                x-kubernetes-int-or-string: true
                              atMost:
                                description: Its share of atMost.
                                x-kubernetes-int-or-string: true
                              detail:
                                description: How the figures came about.
                                type: string
                              kind:
                                description: NodePool, MachineGroup, NodeGroup, Nodes, Devices or Declared.
                                type: string
                              name:
                                description: The name of the pool or group.
                                type: string
                            required:
                            - atLeast
                            - atMost
                            - detail
                            - kind
                            - name
                            type: object
                          type: array
                      required:
                      - atLeast
                      - atMost
                      - name
                      - resource
                      - sources
                      type: object
                    type: array
                  resource:
                    description: The resource that is counted, such as nvidia.com/gpu.
                    type: string
                  sources:
                    description: The node pools, node groups and fixed nodes behind the two numbers, largest first.
                    items:
                      properties:
                        atLeast:
                          description: Its share of atLeast.
                          x-kubernetes-int-or-string: true
                        atMost:
                          description: Its share of atMost.
                          x-kubernetes-int-or-string: true
                        detail:
                          description: How the figures came about.
                          type: string
                        kind:
                          description: NodePool, MachineGroup, NodeGroup, Nodes, Devices or Declared.
                          type: string
                        name:
                          description: The name of the pool or group.
                          type: string
                      required:
                      - atLeast
                      - atMost
                      - detail
                      - kind
                      - name
                      type: object
                    type: array
                required:
                - atLeast
                - atMost
                - resource
                - sources
                type: object
              changes:
                description: In a dry run, what applying the spec would do. Only the first 20 are listed.
                items:
                  type: string
                type: array
              conditions:
                description: Ready, Reconciling and Stalled as kstatus reads them, and KueueAvailable.
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              gpuQuota:
                description: "The GPU quota of all ClusterQueues in force, as declared: a number or \"unbounded\"."
                nullable: true
                x-kubernetes-int-or-string: true
              kueueVersion:
                description: The Kueue release that is installed.
                nullable: true
                type: string
              message:
                description: The phase, explained in a sentence.
                type: string
              nextQuotaChange:
                description: When a window next changes a queue's quota.
                format: date-time
                nullable: true
                type: string
              observedGeneration:
                description: The generation that this status describes; -1 until the operator has seen the add-on.
                format: int64
                nullable: true
                type: integer
              phase:
                description: Deployed means that Kueue runs this configuration, its webhook answers and every queue is Active or held on purpose. Refused means that nothing was changed.
                enum:
                - Deploying
                - Deployed
                - Refused
                - Failed
                - DryRun
                - Deleting
                - null
                nullable: true
                type: string
              queues:
                description: The queues in force.
                nullable: true
                properties:
                  active:
                    description: How many of both are Active.
                    format: uint
                    minimum: 0.0
                    type: integer
                  clusterQueues:
                    description: How many ClusterQueues there are.
                    format: uint
                    minimum: 0.0
                    type: integer
                  draining:
                    description: How many more were removed from the spec and still finish their work.
                    format: uint
                    minimum: 0.0
                    type: integer
                  localQueues:
                    description: How many LocalQueues there are.
                    format: uint
                    minimum: 0.0
                    type: integer
                required:
                - active
                - clusterQueues
                - draining
                - localQueues
                type: object
              refusals:
                description: Why the spec is refused. Only the first 20 are listed; `wq plan` gives them all.
                items:
                  properties:
                    field:
                      description: The field that it is about.
                      type: string
                    message:
                      description: The values involved and the way out.
                      type: string
                    reason:
                      description: A stable name for the kind of finding, such as GpuQuotaAboveCapacity.
                      type: string
                  required:
                  - field
                  - message
                  - reason
                  type: object
                type: array
              warnings:
                description: What deserves a look but stops nothing. Only the first 20 are listed.
                items:
                  properties:
                    field:
                      description: The field that it is about.
                      type: string
                    message:
                      description: The values involved and the way out.
                      type: string
                    reason:
                      description: A stable name for the kind of finding, such as GpuQuotaAboveCapacity.
                      type: string
                  required:
                  - field
                  - message
                  - reason
                  type: object
                type: array
            type: object
        title: K8sClusterAddon
        type: object
        x-kubernetes-preserve-unknown-fields: true
        x-kubernetes-validations:
        - message: "InvalidSpec: metadata.name is the add-on type, and must be workload-queueing"
          rule: self.metadata.name == 'workload-queueing'
    served: true
    storage: true
    subresources:
      status: {}
