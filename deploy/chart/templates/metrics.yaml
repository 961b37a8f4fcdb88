{{- $monitor := .Values.metrics.serviceMonitor | default dict }}
{{- if and $monitor.enabled (not .Values.metrics.enabled) }}
{{- fail "metrics.serviceMonitor.enabled needs metrics.enabled" }}
{{- end }}

{{- $parts := list }}
{{- if include "rayway.hasOperator" . }}
{{- $parts = append $parts (dict "of" "rayway" "service" (include "rayway.metricsName" .) "port" "metrics") }}
{{- end }}
{{- if include "rayway.hasGateway" . }}
{{- $parts = append $parts (dict "of" "rayway.gateway" "service" (include "rayway.gateway.metricsName" .) "port" "health") }}
{{- end }}

{{- range ternary $parts list (not (empty .Values.metrics.enabled)) }}
{{- $labels := include (print .of ".labels") $ }}
{{- $selector := include (print .of ".selector") $ }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .service }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- $labels | nindent 4 }}
spec:
  # Each replica has its own figures, so scrapers address the pods.
  clusterIP: None
  selector: {{- $selector | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: {{ .port }}}
{{- if $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include (print .of ".name") $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (fromYaml $labels) ($monitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- $selector | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ $monitor.interval }}
      # The label "namespace" of a sample is that of the Ray cluster, not of Rayway.
      honorLabels: true
{{- end }}
{{- end }}

{{- define "rayway.metricsName" -}}
{{ include "rayway.name" . }}-metrics
{{- end }}

{{- define "rayway.gateway.metricsName" -}}
{{ include "rayway.name" . | trunc 47 | trimSuffix "-" }}-gateway-metrics
{{- end }}
