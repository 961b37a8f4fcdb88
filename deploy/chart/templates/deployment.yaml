{{- if include "rayway.hasOperator" . }}
{{- if and (gt (int .Values.replicas) 1) (not .Values.leaderElection.enabled) }}
{{- fail "several replicas would each create every pod: set leaderElection.enabled=true or replicas=1" }}
{{- end }}
{{- $labels := include "rayway.labels" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "rayway.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (dict) (.Values.deploymentLabels | default dict) $labels | toYaml | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if .Values.leaderElection.enabled }}
    type: RollingUpdate
    # Spelled out so that Helm owns these fields and can remove them on a change to Recreate.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- else }}
    # Without a lease, the old pod must be gone before the new one starts.
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "rayway.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (dict) $labels (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- $annotations := .Values.podAnnotations | default dict }}
      {{- with .Values.config }}
      {{- /* The operator reads the file once. */}}
      {{- $annotations = merge (dict "rayway.dev/config-hash" (toJson . | sha256sum)) $annotations }}
      {{- end }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "rayway.name" . }}
      {{- include "rayway.podSecurity" . | nindent 6 }}
      {{- range $key := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if .Values.config }}
      volumes:
        - name: config
          configMap: {name: {{ include "rayway.name" . }}-config}
      {{- end }}
      containers:
        - name: operator
          {{- include "rayway.container" . | nindent 10 }}
          args:
            - operator
            - --health-probe-bind-address=:8082
            - --metrics-addr={{ ternary ":8080" "0" .Values.metrics.enabled }}
            - --enable-leader-election={{ .Values.leaderElection.enabled }}
            {{- if .Values.leaderElection.enabled }}
            - --leader-election-namespace={{ include "rayway.leaseNamespace" . }}
            {{- end }}
            {{- with .Values.watchNamespaces }}
            - --watch-namespace={{ join "," . }}
            {{- end }}
            {{- with .Values.batchScheduler }}
            {{- if ($.Values.featureGates).KubernetesWAS }}
            {{- fail "batchScheduler and featureGates.KubernetesWAS each select a scheduler; remove one" }}
            {{- end }}
            - --batch-scheduler={{ . }}
            {{- end }}
            {{- if .Values.config }}
            - --config=/etc/rayway/config.yaml
            {{- end }}
            {{- if .Values.useKubernetesProxy }}
            - --use-kubernetes-proxy
            {{- end }}
            {{- $gates := list }}
            {{- range $gate, $enabled := .Values.featureGates }}
            {{- $gates = append $gates (printf "%s=%t" $gate $enabled) }}
            {{- end }}
            {{- with $gates }}
            - --feature-gates={{ join "," . }}
            {{- end }}
            {{- if include "rayway.hasGateway" . }}
            - --gateway-service-account={{ .Release.Namespace }}/{{ include "rayway.gateway.name" . }}
            {{- with include "rayway.gateway.url" . }}
            - --gateway-url={{ . }}
            {{- end }}
            {{- with .Values.gateway.domain }}
            - --gateway-domain={{ . }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- if .Values.config }}
          volumeMounts:
            - {name: config, mountPath: /etc/rayway, readOnly: true}
          {{- end }}
          ports:
            - {name: health, containerPort: 8082}
            {{- if .Values.metrics.enabled }}
            - {name: metrics, containerPort: 8080}
            {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
{{- else if not (include "rayway.hasGateway" .) }}
{{- fail "there is nothing to install: set operator.enabled or gateway.enabled" }}
{{- end }}
