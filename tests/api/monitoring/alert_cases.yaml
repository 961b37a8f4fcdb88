# For each alert, samples a minute apart, and the labels of each instance that fires after 35
# minutes. Other series of a case are near misses. OPERATOR and GATEWAY stand for a target's labels.
- alert: RaywayNoLeader
  name: no pod
  series: {}
  firing: [{namespace: rayway}]
- alert: RaywayNoLeader
  name: a crash loop
  series:
    leader_election_master_status{OPERATOR}: 1x27 stale 0 stale 0 stale 0 stale 0
  firing: [{namespace: rayway}]
- alert: RaywayNoLeader
  name: a leader and a standby
  series:
    leader_election_master_status{OPERATOR,instance="a"}: 0x35
    leader_election_master_status{OPERATOR,instance="b"}: 1x35
  firing: []
- alert: RaywayNoLeader
  name: only other operators lead
  series:
    leader_election_master_status{job="kueue",namespace="rayway"}: 1x35
    leader_election_master_status{job="rayway-metrics",namespace="other"}: 1x35
  firing: [{namespace: rayway}]
- alert: RaywaySeveralLeaders
  name: two at once
  series:
    leader_election_master_status{OPERATOR,instance="a"}: 1x35
    leader_election_master_status{OPERATOR,instance="b"}: 1x35
  firing: [{namespace: rayway}]
- alert: RaywaySeveralLeaders
  name: a handover
  series:
    leader_election_master_status{OPERATOR,instance="a"}: 1x35
    leader_election_master_status{OPERATOR,instance="b"}: 0x34 1
  firing: []
- alert: RaywayApiRequestsFailing
  name: errors
  series:
    rest_client_requests_total{OPERATOR,code="200"}: 0+50x35
    rest_client_requests_total{OPERATOR,code="503"}: 0+10x35
    rest_client_requests_total{OPERATOR,code="<error>"}: 0+10x35
  firing: [{namespace: rayway}]
- alert: RaywayApiRequestsFailing
  name: ordinary answers
  series:
    rest_client_requests_total{OPERATOR,code="404"}: 0+50x35
    rest_client_requests_total{OPERATOR,code="409"}: 0+50x35
    rest_client_requests_total{OPERATOR,code="500"}: 0+1x35
  firing: []
- alert: RaywayPassesFailing
  name: one controller of two
  series:
    controller_runtime_reconcile_errors_total{OPERATOR,controller="rayjob"}: 0+5x35
    controller_runtime_reconcile_total{OPERATOR,controller="rayjob"}: 0+10x35
    controller_runtime_reconcile_errors_total{OPERATOR,controller="raycluster"}: 0+5x35
    controller_runtime_reconcile_total{OPERATOR,controller="raycluster"}: 0+100x35
  firing: [{namespace: rayway, controller: rayjob}]
- alert: RaywayQueueBacklog
  name: a lasting one, and a burst
  series:
    workqueue_depth{OPERATOR,controller="rayjob"}: 101x35
    workqueue_depth{OPERATOR,controller="raycluster"}: 0x30 5000x4
  firing: [{namespace: rayway, controller: rayjob}]
- alert: RayClusterDegraded
  name: across a change of leader, beside a suspended cluster
  series:
    rayway_cluster_condition_ready{OPERATOR,instance="a",name="hurt",condition="false"}: 1x30 stale
    rayway_cluster_condition_ready{OPERATOR,instance="b",name="hurt",condition="false"}: _x31 1x4
    kuberay_cluster_condition_provisioned{OPERATOR,name="hurt",condition="true"}: 1x35
    rayway_cluster_condition_ready{OPERATOR,name="suspended",condition="false"}: 1x35
    kuberay_cluster_condition_provisioned{OPERATOR,name="suspended",condition="false"}: 1x35
  firing: [{namespace: rayway, name: hurt}]
- alert: RayJobNotStarting
  name: beside a queued job
  series:
    kuberay_job_deployment_status{OPERATOR,name="stuck",deployment_status="Initializing"}: 1x35
    kuberay_job_deployment_status{OPERATOR,name="queued",deployment_status="Suspended"}: 1x35
  firing: [{namespace: rayway, name: stuck}]
- alert: RayServiceNotReady
  name: beside a new service
  series:
    kuberay_service_condition_ready{OPERATOR,name="down",condition="false"}: 1x35
    kuberay_service_condition_ready{OPERATOR,name="new",condition="false"}: _x30 1x5
  firing: [{namespace: rayway, name: down}]
- alert: RayServiceUpgradeRejected
  name: one service of two
  series:
    rayway_service_condition_upgrade_rejected{OPERATOR,name="bad",condition="true"}: 1x35
    rayway_service_condition_upgrade_rejected{OPERATOR,name="good",condition="false"}: 1x35
  firing: [{namespace: rayway, name: bad}]
- alert: RaywayGatewayDown
  name: gone
  series:
    rayway_gateway_connections{GATEWAY}: 5x30 stale
  firing: [{namespace: rayway, job: rayway-gateway-metrics}]
- alert: RaywayGatewayDown
  name: idle
  series:
    rayway_gateway_connections{GATEWAY}: 0x35
  firing: []
- alert: RaywayGatewayRequestsFailing
  name: beside callers without access
  series:
    rayway_gateway_requests_total{GATEWAY,service="serve-http",outcome="complete"}: 0+90x35
    rayway_gateway_requests_total{GATEWAY,service="serve-http",outcome="unavailable"}: 0+10x35
    rayway_gateway_requests_total{GATEWAY,service="gateway",outcome="no_access"}: 0+900x35
  firing: [{namespace: rayway, service: serve-http}]
- alert: RaywayGatewayShedding
  name: steadily
  series:
    rayway_gateway_shed_connections_total{GATEWAY}: 0x35
    rayway_gateway_shed_requests_total{GATEWAY}: 0+1x35
  firing: [{namespace: rayway}]
- alert: RaywayGatewayShedding
  name: once
  series:
    rayway_gateway_shed_connections_total{GATEWAY}: 0x32 500x2
  firing: []
- alert: RaywayGatewayLosingAccessLog
  name: steadily
  series:
    rayway_gateway_dropped_log_lines_total{GATEWAY}: 0+1x35
  firing: [{namespace: rayway}]
