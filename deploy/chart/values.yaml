image:
  repository: rayway
  # Empty for the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Installs the CRDs that are missing, and upgrades those that this release installed.
installCRDs: true

# More than one needs leader election; the others stand by.
replicas: 1
leaderElection:
  enabled: true
  # Where the Lease ray-operator-leader is kept. Empty for the release's namespace.
  namespace: ""

# Empty for all. Otherwise the operator gets a Role in each, and nothing cluster-wide.
watchNamespaces: []
# Adds Ray objects to Kubernetes' view, edit and admin roles. Not with watchNamespaces.
aggregatedRoles: false

# For example {RayMultiHostIndexing: false}.
featureGates: {}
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
