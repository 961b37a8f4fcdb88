image:
  repository: rayway
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

operator:
  # Off, the chart installs no CRDs either: for the gateway alone, beside KubeRay.
  enabled: true

# Installs the CRDs that are missing, and upgrades those that this release installed.
installCRDs: true

# More than one needs leader election; the others stand by.
replicas: 1
leaderElection:
  enabled: true
  # Where the Lease ray-operator-leader is kept. Empty for the release's namespace. Beside KubeRay,
  # name KubeRay's.
  namespace: ""

# Empty for all. Otherwise the operator and the gateway get a Role in each.
watchNamespaces: []
# Adds Ray objects to Kubernetes' view, edit and admin roles. Not with watchNamespaces.
aggregatedRoles: false

# volcano, yunikorn, kai-scheduler or scheduler-plugins, for every cluster. Kueue needs none.
batchScheduler: ""

# For example {RayMultiHostIndexing: false}.
featureGates: {}
# KubeRay's configuration file, as far as it adds to pods: headSidecarContainers,
# workerSidecarContainers, defaultContainerEnvs, defaultPodLabels and defaultPodAnnotations.
config: {}
# Reach the heads' dashboards through the API server.
useKubernetesProxy: false
# Further flags of `rayway operator`, such as --log-level=debug.
extraArgs: []
# As in a container, for example [{name: ENABLE_RAY_HEAD_CLUSTER_IP_SERVICE, value: "true"}].
env: []

metrics:
  enabled: true
  serviceMonitor:
    # Needs the Prometheus operator's CRDs.
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    # The alerts of monitoring/alerts.yaml. Needs those CRDs too.
    enabled: false
    labels: {}
    # Alerts to leave out, by name.
    disabled: []
  dashboard:
    # A ConfigMap for Grafana's sidecar.
    enabled: false
    # Empty for the release's namespace.
    namespace: ""
    # Empty for {grafana_dashboard: "1"}.
    labels: {}
    annotations: {}

resources:
  requests:
    cpu: 50m
    memory: 32Mi
  limits:
    memory: 512Mi

deploymentLabels: {}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
# The image is built for this platform only.
nodeSelector:
  kubernetes.io/os: linux
  kubernetes.io/arch: amd64
tolerations: []
affinity: {}
topologySpreadConstraints: []

# The gateway also takes image, imagePullSecrets, watchNamespaces, metrics, priorityClassName,
# nodeSelector and tolerations from above.
gateway:
  enabled: false
  # The gateway's host. Dashboards are one label below it, so DNS and the certificate need
  # *.DOMAIN as well.
  domain: ""
  # What users type, if that is not https://DOMAIN.
  url: ""
  replicas: 2
  # A kubernetes.io/tls Secret, for a gateway that ends TLS itself.
  tlsSecret: ""
  # A Secret whose "key" holds 32 bytes or more. Empty to have one made and kept across upgrades.
  sessionKeySecret: ""
  # NAMESPACE/NAME of each token or TLS Secret that it may read. Rayway's operator grants these by
  # itself, so this is for clusters that KubeRay manages.
  tokenSecrets: []
  service:
    type: ClusterIP
    # PreferDualStack for an address of each family.
    ipFamilyPolicy: ""
    annotations: {}
  ingress:
    enabled: false
    className: ""
    tlsSecret: ""
    annotations: {}
  httpRoute:
    enabled: false
    parentRefs: []
  # Further flags of `rayway gateway`.
  extraArgs: []
  resources:
    requests:
      cpu: 100m
      memory: 64Mi
    limits:
      memory: 1Gi
  podLabels: {}
  podAnnotations: {}
  affinity: {}
  # Empty to prefer different nodes and zones.
  topologySpreadConstraints: []
