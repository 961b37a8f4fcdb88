{{- if and .Values.config (include "rayway.hasOperator" .) }}
{{- $file := merge (dict "apiVersion" "config.ray.io/v1alpha1" "kind" "Configuration") .Values.config }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "rayway.name" . }}-config
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "rayway.labels" . | nindent 4 }}
data:
  config.yaml: {{ toYaml $file | quote }}
{{- end }}
