{{- if .Values.service.enabled -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "accelstat.metadata" (list . dict) | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  # Each pod reports only its own node, so a load-balanced address would be useless.
  clusterIP: None
  selector:
    {{- include "accelstat.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .Values.port }}
      targetPort: metrics
      appProtocol: {{ include "accelstat.scheme" . }}
{{- end }}
