{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "accelstat.metadata" (list . dict) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "accelstat.selector" . | nindent 6 }}
  {{- if .Values.neuron.monitor.enabled }}
  # Egress stays open, because neuron-monitor asks EC2 which instance it is on.
  policyTypes: [Ingress]
  {{- else }}
  # All egress is denied, because accelstat opens no outgoing connections.
  policyTypes: [Ingress, Egress]
  {{- end }}
  ingress:
    - ports:
        - port: {{ .Values.port }}
      from:
        {{- toYaml .Values.networkPolicy.from | nindent 8 }}
{{- end }}
