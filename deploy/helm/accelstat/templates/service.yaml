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
  # Each pod answers for its own node, so one address for all of them would be of no use.
  clusterIP: None
  selector:
    {{- include "accelstat.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: {{ .Values.port }}
      targetPort: metrics
      appProtocol: {{ include "accelstat.scheme" . }}
{{- end }}
