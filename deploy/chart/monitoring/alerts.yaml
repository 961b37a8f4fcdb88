# Prometheus alert rules for Rayway. The selectors are for a release named rayway in the namespace
# rayway; the chart rewrites them for others.
groups:
  - name: rayway-operator
    rules:
      - alert: RaywayNoLeader
        # One alert whether the pods are gone or standing by, so that a crash loop does not reset it.
        expr: |
          max by (namespace) (
            leader_election_master_status{job="rayway-metrics",namespace="rayway"}
              or 0 * absent(leader_election_master_status{job="rayway-metrics",namespace="rayway"})
          ) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Rayway operator in {{ $labels.namespace }} is acting
          description: >-
            Ray clusters keep running, but nothing is created, replaced or scaled. Look at the
            operator's pods and logs, and at who holds the Lease ray-operator-leader.
      - alert: RaywaySeveralLeaders
        expr: sum by (namespace) (leader_election_master_status{job="rayway-metrics",namespace="rayway"}) > 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Several Rayway operators in {{ $labels.namespace }} are acting
          description: They may undo each other's work. Turn leader election on, or run one replica.
      - alert: RaywayApiRequestsFailing
        # 404 and 409 are ordinary answers.
        expr: |
          sum by (namespace) (rate(rest_client_requests_total{job="rayway-metrics",namespace="rayway",code=~"401|403|429|5..|<error>"}[5m]))
            / sum by (namespace) (rate(rest_client_requests_total{job="rayway-metrics",namespace="rayway"}[5m]))
            > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the requests of Rayway in {{ $labels.namespace }} fail
          description: >-
            The operator's log has the API server's answers. A 403 means a quota, an admission policy
            or a missing right; for the last, upgrade the chart with the image.
      - alert: RaywayPassesFailing
        expr: |
          sum by (namespace, controller) (rate(controller_runtime_reconcile_errors_total{job="rayway-metrics",namespace="rayway"}[5m]))
            / sum by (namespace, controller) (rate(controller_runtime_reconcile_total{job="rayway-metrics",namespace="rayway"}[5m]))
            > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of the passes for {{ $labels.controller }} objects fail
          description: "`kubectl get events -A --field-selector type=Warning` names the objects and the causes."
      - alert: RaywayQueueBacklog
        expr: max by (namespace, controller) (workqueue_depth{job="rayway-metrics",namespace="rayway"}) > 100
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 100 {{ $labels.controller }} objects wait for a pass
          description: >-
            Look for a slow API server or admission webhook, a low --qps, or a CPU limit on the
            operator. Otherwise raise --reconcile-concurrency.

  # `max by` leaves out the operator's pod, so that a change of leader resets no alert.
  - name: rayway-workloads
    rules:
      - alert: RayClusterDegraded
        # A suspended cluster is not provisioned.
        expr: |
          max by (namespace, name) (rayway_cluster_condition_ready{job="rayway-metrics",condition="false"})
            and max by (namespace, name) (kuberay_cluster_condition_provisioned{job="rayway-metrics",condition="true"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: RayCluster {{ $labels.namespace }}/{{ $labels.name }} was ready, and now lacks pods
          description: Run `rayway doctor -n {{ $labels.namespace }} raycluster/{{ $labels.name }}`.
      - alert: RayJobNotStarting
        expr: max by (namespace, name) (kuberay_job_deployment_status{job="rayway-metrics",deployment_status="Initializing"})
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: RayJob {{ $labels.namespace }}/{{ $labels.name }} has not started
          description: Run `rayway doctor -n {{ $labels.namespace }} rayjob/{{ $labels.name }}`.
      - alert: RayServiceNotReady
        expr: max by (namespace, name) (kuberay_service_condition_ready{job="rayway-metrics",condition="false"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: RayService {{ $labels.namespace }}/{{ $labels.name }} has no endpoints
          description: >-
            Unless it was suspended on purpose, run
            `rayway doctor -n {{ $labels.namespace }} rayservice/{{ $labels.name }}`.
      - alert: RayServiceUpgradeRejected
        expr: max by (namespace, name) (rayway_service_condition_upgrade_rejected{job="rayway-metrics",condition="true"})
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The upgrade of RayService {{ $labels.namespace }}/{{ $labels.name }} was given up
          description: Its condition UpgradeRejected says what broke. An edit to the spec tries again.

  - name: rayway-gateway
    rules:
      - alert: RaywayGatewayDown
        expr: absent(rayway_gateway_connections{job="rayway-gateway-metrics",namespace="rayway"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of the Rayway gateway in {{ $labels.namespace }} answers
          description: No cluster can be reached through it. Look at the gateway's pods and logs.
      - alert: RaywayGatewayRequestsFailing
        # The other refusals are the caller's doing, or follow from a cluster's state.
        expr: |
          sum by (namespace, service) (rate(rayway_gateway_requests_total{job="rayway-gateway-metrics",namespace="rayway",outcome="unavailable"}[5m]))
            / sum by (namespace, service) (rate(rayway_gateway_requests_total{job="rayway-gateway-metrics",namespace="rayway"}[5m]))
            > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the gateway's {{ $labels.service }} requests get no answer
          description: >-
            A head or the API server does not answer, or a limit is reached. The access log's lines
            with the outcome "unavailable" name the clusters.
      - alert: RaywayGatewayShedding
        expr: |
          sum by (namespace) (increase(rayway_gateway_shed_connections_total{job="rayway-gateway-metrics",namespace="rayway"}[5m])) > 0
            or sum by (namespace) (increase(rayway_gateway_shed_requests_total{job="rayway-gateway-metrics",namespace="rayway"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gateway in {{ $labels.namespace }} keeps ending connections or requests at its limits
          description: Add replicas, or raise --max-connections or --buffer-limit with the memory limit.
      - alert: RaywayGatewayLosingAccessLog
        expr: sum by (namespace) (increase(rayway_gateway_dropped_log_lines_total{job="rayway-gateway-metrics",namespace="rayway"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The gateway in {{ $labels.namespace }} keeps dropping lines of its access log
          description: Its standard output is read too slowly. Look at the nodes' disks and container runtime.
