{{/* Short enough for a Service's name with "-metrics" added. */}}
{{- define "rayway.name" -}}
{{ ternary .Release.Name (print .Release.Name "-rayway") (contains "rayway" .Release.Name) | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- define "rayway.selector" -}}
app.kubernetes.io/name: rayway
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: operator
{{- end }}

{{- define "rayway.labels" -}}
{{ include "rayway.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "rayway.leaseNamespace" -}}
{{ .Values.leaderElection.namespace | default .Release.Namespace }}
{{- end }}

{{/* A role and its binding to the operator: in .namespace, or cluster-wide if that is empty. */}}
{{- define "rayway.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := dict "name" .name "labels" (include "rayway.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $metadata | nindent 2 }}
rules: {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "rayway.name" .root }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
