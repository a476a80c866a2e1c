{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "accelstat.metadata" (list . .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "accelstat.selector" . | nindent 6 }}
  endpoints:
    {{- include "accelstat.endpoint" . | nindent 4 }}
{{- end }}
