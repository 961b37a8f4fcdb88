{{- if .Values.metrics.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "rayway.name" . }}-metrics
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "rayway.labels" . | nindent 4 }}
spec:
  # Each replica has its own figures, so scrapers address the pods.
  clusterIP: None
  selector: {{- include "rayway.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
{{- end }}

{{- with .Values.metrics.serviceMonitor }}
{{- if .enabled }}
{{- if not $.Values.metrics.enabled }}
{{- fail "metrics.serviceMonitor.enabled needs metrics.enabled" }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "rayway.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- merge (include "rayway.labels" $ | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "rayway.selector" $ | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      # The label "namespace" of a sample is that of the Ray cluster, not of the operator.
      honorLabels: true
{{- end }}
{{- end }}
