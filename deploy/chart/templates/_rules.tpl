{{- define "rayway.operatorRules" -}}
- apiGroups: [ray.io]
  resources: [rayclusters, rayjobs, rayservices, raycronjobs]
  verbs: [get, list, watch]
# Owner references that block deletion need the right to update finalizers.
- apiGroups: [ray.io]
  resources: [rayclusters/status, rayclusters/finalizers, rayjobs/status, rayjobs/finalizers]
  verbs: [update]
- apiGroups: [ray.io]
  resources: [raycronjobs/status, raycronjobs/finalizers, rayservices/status, rayservices/finalizers]
  verbs: [update]
- apiGroups: [ray.io]
  resources: [raycronjobs, rayservices]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods, services]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [networking.k8s.io]
  resources: [ingresses, networkpolicies]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways, httproutes]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [route.openshift.io]
  resources: [routes]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [cert-manager.io]
  resources: [certificates]
  verbs: [get, list, watch, create, patch]
- apiGroups: [cert-manager.io]
  resources: [issuers]
  verbs: [get, create, patch]
# Held to be granted to the account that calls a head with enableK8sTokenAuth.
- apiGroups: [ray.io]
  resources: [rayclusters]
  verbs: ["ray:write"]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  verbs: [get, create, patch]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get, create, patch]
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [get, list, watch, create, patch]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, create]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list, watch]
- apiGroups: [ray.io]
  resources: [rayclusters, rayjobs]
  verbs: [create, patch, delete]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch, create, patch, delete]
{{- with get (dict "volcano" "scheduling.volcano.sh" "scheduler-plugins" "scheduling.x-k8s.io") (default "" .Values.batchScheduler) }}
- apiGroups: [{{ . }}]
  resources: [podgroups]
  verbs: [get, create, patch]
{{- end }}
{{- if (.Values.featureGates).KubernetesWAS }}
- apiGroups: [scheduling.k8s.io]
  resources: [workloads, podgroups]
  verbs: [get, create, patch, delete]
{{- end }}
# To see a KubeRay that holds another Lease.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [ray-operator-leader]
  verbs: [list, watch]
# To tell a KubeRay from a pod that only has its labels.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews, localsubjectaccessreviews]
  verbs: [create]
{{- if .Values.useKubernetesProxy }}
- apiGroups: [""]
  resources: [pods/proxy]
  verbs: [get, create, update]
{{- end }}
# The operator does not use this, but can grant Ray's autoscaler only what it holds.
- apiGroups: [""]
  resources: [pods/resize]
  verbs: [patch]
{{- end }}

{{- define "rayway.leaseRules" -}}
# RBAC cannot limit a create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [ray-operator-leader]
  verbs: [get, list, watch, update]
# To see whether a KubeRay here waits for that Lease too.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get]
{{- end }}

{{- define "rayway.gateway.watchRules" -}}
- apiGroups: [ray.io]
  resources: [rayclusters, rayjobs, rayservices]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- end }}

{{- define "rayway.gateway.reviewRules" -}}
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- end }}

{{/* Takes the Lease's name and a verb. */}}
{{- define "rayway.gateway.claimRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ .name }}]
  verbs: [{{ .verb }}]
{{- end }}

{{/* Takes the Secrets' names. */}}
{{- define "rayway.gateway.secretRules" -}}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: {{ toJson . }}
  verbs: [get]
{{- end }}
