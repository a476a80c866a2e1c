{{- define "accelstat.name" -}}
{{- $name := ternary .Release.Name (printf "%s-accelstat" .Release.Name) (contains "accelstat" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "accelstat.selector" -}}
app.kubernetes.io/name: accelstat
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes a list of the context and extra labels. The chart's labels win, because selectors use them. */}}
{{- define "accelstat.labels" -}}
{{- $root := first . -}}
{{- $own := include "accelstat.selector" $root | fromYaml -}}
{{- merge $own (dict "app.kubernetes.io/version" $root.Chart.AppVersion) (last .) | toYaml -}}
{{- end -}}

{{/* Takes a list of the context and extra labels. */}}
{{- define "accelstat.metadata" -}}
name: {{ include "accelstat.name" (first .) | quote }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "accelstat.labels" . | nindent 2 }}
{{- end -}}

{{/* A tag, a digest or pullPolicy Never without a repository means a local image named accelstat. */}}
{{- define "accelstat.image" -}}
{{- with .Values.image -}}
{{- $repository := .repository | default "accelstat" -}}
{{- $suffix := ternary "-glibc" "" (eq (toString .variant) "glibc") -}}
{{- if .digest -}}
{{ $repository }}@{{ .digest }}
{{- else -}}
{{ $repository }}:{{ .tag | default (print $.Chart.AppVersion $suffix) }}
{{- end -}}
{{- end -}}
{{- end -}}

{{- define "accelstat.scheme" -}}
{{ if .Values.tls.secretName }}https{{ else }}http{{ end }}
{{- end -}}
