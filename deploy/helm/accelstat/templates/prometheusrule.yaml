{{- if .Values.prometheusRule.enabled -}}
{{- $disabled := .Values.prometheusRule.disabledAlerts -}}
{{- $unknown := $disabled -}}
{{- $groups := list -}}
{{- range (.Files.Get "files/rules.yml" | fromYaml).groups | required "files/rules.yml has no groups. It is a symbolic link, so use a complete checkout or a packaged chart" -}}
  {{- $kept := list -}}
  {{- range .rules -}}
    {{- if has .alert $disabled -}}
      {{- $unknown = without $unknown .alert -}}
    {{- else -}}
      {{- $kept = append $kept . -}}
    {{- end -}}
  {{- end -}}
  {{- if $kept -}}
    {{- $groups = append $groups (set . "rules" $kept) -}}
  {{- end -}}
{{- end -}}
{{- if $unknown -}}
  {{- fail (printf "prometheusRule.disabledAlerts: there is no alert %s" (join ", " $unknown)) -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "accelstat.metadata" (list . .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
