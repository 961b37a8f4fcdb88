{{- $rule := .Values.metrics.prometheusRule | default dict }}
{{- $dashboard := .Values.metrics.dashboard | default dict }}
{{- if and (or $rule.enabled $dashboard.enabled) (not .Values.metrics.enabled) }}
{{- fail "metrics.prometheusRule and metrics.dashboard need metrics.enabled" }}
{{- end }}
{{- $name := include "rayway.name" . }}
{{- $labels := include "rayway.labels" . | fromYaml }}
{{- $_ := set $labels "app.kubernetes.io/component" "monitoring" }}

{{- if $rule.enabled }}
{{- $operator := include "rayway.hasOperator" . }}
{{- $wanted := dict "rayway-operator" $operator "rayway-workloads" $operator "rayway-gateway" (include "rayway.hasGateway" .) }}
{{- $file := include "rayway.monitoringFile" (dict "root" . "file" "alerts.yaml" "quote" `"`) | fromYaml }}
{{- $disabled := $rule.disabled | default list }}
{{- $known := list }}
{{- $groups := list }}
{{- range $group := $file.groups }}
{{- $rules := list }}
{{- range $group.rules }}
{{- $known = append $known .alert }}
{{- if not (has .alert $disabled) }}{{ $rules = append $rules . }}{{ end }}
{{- end }}
{{- if and $rules (get $wanted $group.name) }}{{ $groups = append $groups (set $group "rules" $rules) }}{{ end }}
{{- end }}
{{- range $disabled }}
{{- if not (has . $known) }}
{{- fail (printf "metrics.prometheusRule.disabled names %s, which is none of %s" . (join ", " $known)) }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) $labels ($rule.labels | default dict) | toYaml | nindent 4 }}
spec:
  groups: {{- toYaml $groups | nindent 4 }}
{{- end }}

{{- if $dashboard.enabled }}
{{- $board := include "rayway.monitoringFile" (dict "root" . "file" "dashboard.json" "quote" `\"`) | fromJson }}
{{- /* Grafana keeps one dashboard for each uid, and for each title in a folder. */}}
{{- $release := print .Release.Namespace "/" .Release.Name }}
{{- $uid := print "rayway-" (sha256sum $release | trunc 12) }}
{{- $_ := set (set $board "uid" $uid) "title" (printf "Rayway (%s)" $release) }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ $dashboard.namespace | default .Release.Namespace | quote }}
  labels: {{- merge (dict) $labels ($dashboard.labels | default (dict "grafana_dashboard" "1")) | toYaml | nindent 4 }}
  {{- with $dashboard.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{ $uid }}.json: {{ toRawJson $board | quote }}
{{- end }}

{{- /*
A .file of monitoring/ that selects this release. A ServiceMonitor names each job after its Service.
.quote is how the file spells the quotes of PromQL.
*/}}
{{- define "rayway.monitoringFile" }}
{{- $text := .root.Files.Get (print "monitoring/" .file) }}
{{- $q := .quote }}
{{- $text = replace (print "namespace=" $q "rayway" $q) (print "namespace=" $q .root.Release.Namespace $q) $text }}
{{- $text = replace (print "job=" $q "rayway-gateway-metrics" $q) (print "job=" $q (include "rayway.gateway.metricsName" .root) $q) $text }}
{{- replace (print "job=" $q "rayway-metrics" $q) (print "job=" $q (include "rayway.metricsName" .root) $q) $text }}
{{- end }}
