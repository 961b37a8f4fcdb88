{{- if include "rayway.hasGateway" . }}
{{- $name := include "rayway.gateway.name" . }}
{{- $gateway := dict "root" $ "to" "rayway.gateway" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "rayway.gateway.labels" . | nindent 4 }}

{{- range .Values.watchNamespaces | default (list "") }}
{{- include "rayway.grant" (merge (dict "name" $name "namespace" . "rules" (include "rayway.gateway.watchRules" $)) $gateway) }}
{{- end }}

{{- /* Reviews belong to no namespace. */}}
{{- include "rayway.grant" (merge (dict "name" (print $name "-reviews") "namespace" "" "rules" (include "rayway.gateway.reviewRules" $)) $gateway) }}

{{- $claims := dict "name" (print $name "-claims") "namespace" .Release.Namespace }}
{{- include "rayway.grant" (merge (dict "rules" (include "rayway.gateway.claimRules" (dict "name" $name "verb" "patch"))) $claims $gateway) }}
---
# On it the replicas claim the replaced or sleeping clusters that they have requests for. The
# operator finds it by the name of the account.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "rayway.gateway.labels" . | nindent 4 }}

{{- $secrets := dict }}
{{- range .Values.gateway.tokenSecrets }}
{{- $_ := set $secrets (dir .) (append (get $secrets (dir .) | default list) (base .)) }}
{{- end }}
{{- range $namespace, $names := $secrets }}
{{- include "rayway.grant" (merge (dict "name" (print $name "-secrets") "namespace" $namespace "rules" (include "rayway.gateway.secretRules" $names)) $gateway) }}
{{- end }}
---
# Whoever has the role edit can run code in a head already.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-user
  labels: {{- include "rayway.gateway.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [ray.io]
    resources: [rayclusters, rayjobs, rayservices]
    verbs: ["ray:write"]
{{- end }}
