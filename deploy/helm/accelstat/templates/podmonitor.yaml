{{- if .Values.podMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "accelstat.metadata" (list . .Values.podMonitor.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "accelstat.selector" . | nindent 6 }}
  podMetricsEndpoints:
    {{- include "accelstat.endpoint" . | nindent 4 }}
{{- end }}
