{{- if include "rayway.hasGateway" . }}
{{- $gateway := .Values.gateway }}
{{- $name := include "rayway.gateway.name" . }}
{{- $metadata := dict "name" $name "namespace" .Release.Namespace "labels" (include "rayway.gateway.labels" . | fromYaml) }}
{{- $port := ternary 80 443 (empty $gateway.tlsSecret) }}
{{- $hosts := list }}
{{- with include "rayway.gateway.url" . }}
{{- $hosts = list (urlParse .).hostname }}
{{- end }}
{{- with $gateway.domain }}
{{- $hosts = concat $hosts (list . (print "*." .)) | uniq }}
{{- end }}
{{- if and (or ($gateway.ingress).enabled ($gateway.httpRoute).enabled) (empty $hosts) }}
{{- fail "an Ingress or HTTPRoute needs a host: set gateway.domain or gateway.url" }}
{{- end }}
apiVersion: v1
kind: Service
metadata: {{- toYaml $metadata | nindent 2 }}
  {{- with ($gateway.service).annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with ($gateway.service).ipFamilyPolicy }}
  ipFamilyPolicy: {{ . }}
  {{- end }}
  type: {{ ($gateway.service).type }}
  selector: {{- include "rayway.gateway.selector" . | nindent 4 }}
  ports:
    - name: {{ ternary "http" "https" (empty $gateway.tlsSecret) }}
      port: {{ $port }}
      targetPort: gateway

{{- if ($gateway.ingress).enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- toYaml $metadata | nindent 2 }}
  {{- with $gateway.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $gateway.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $gateway.ingress.tlsSecret }}
  tls:
    - secretName: {{ quote . }}
      hosts: {{ toJson $hosts }}
  {{- end }}
  rules:
    {{- range $hosts }}
    - host: {{ quote . }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ $name }}
                port: {number: {{ $port }}}
    {{- end }}
{{- end }}

{{- if ($gateway.httpRoute).enabled }}
{{- if empty $gateway.httpRoute.parentRefs }}
{{- fail "an HTTPRoute needs a Gateway: set gateway.httpRoute.parentRefs" }}
{{- end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- toYaml $metadata | nindent 2 }}
spec:
  parentRefs: {{- toYaml $gateway.httpRoute.parentRefs | nindent 4 }}
  hostnames: {{ toJson $hosts }}
  rules:
    - backendRefs: [{name: {{ $name }}, port: {{ $port }}}]
      # Uploads and log tails last as long as they need.
      timeouts: {request: 0s}
{{- end }}
{{- end }}
