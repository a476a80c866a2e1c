{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
{{- $board := base $path | trimSuffix ".json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "accelstat.name" $ }}-{{ $board }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "accelstat.labels" (list $ $.Values.dashboards.labels) | nindent 4 }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar uses these keys as file names, in one folder for all charts. */}}
  accelstat-{{ $board }}.json: |-
    {{ $.Files.Get $path | mustFromJson | toRawJson }}
{{- else }}
{{- fail "files/dashboards has no dashboards. It is a symbolic link, so use a complete checkout or a packaged chart" }}
{{- end }}
{{- end }}
