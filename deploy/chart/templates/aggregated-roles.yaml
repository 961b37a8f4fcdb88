{{- if .Values.aggregatedRoles }}
{{- if .Values.watchNamespaces }}
{{- fail "aggregatedRoles are cluster-wide, and watchNamespaces installs nothing cluster-wide: unset one" }}
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "rayway.name" . }}-viewer
  labels: {{- include "rayway.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs, rayservices, raycronjobs]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "rayway.name" . }}-editor
  labels: {{- include "rayway.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs, rayservices, raycronjobs]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
{{- end }}
