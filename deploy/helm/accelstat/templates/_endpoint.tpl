{{/* The scrape settings that the ServiceMonitor and the PodMonitor share. */}}
{{- define "accelstat.endpoint" -}}
- port: metrics
  path: /metrics
  scheme: {{ include "accelstat.scheme" . }}
  interval: {{ .Values.scrape.interval }}
  scrapeTimeout: {{ .Values.scrape.timeout }}
  {{- with .Values.tls }}
  {{- if .secretName }}
  tlsConfig:
    # Prometheus connects to a pod's IP address, which is not in the certificate.
    serverName: {{ .serverName | default (printf "%s.%s.svc" (include "accelstat.name" $) $.Release.Namespace) | quote }}
    ca:
      secret:
        name: {{ .ca.secretName | default .secretName | quote }}
        key: {{ .ca.key | quote }}
  {{- end }}
  {{- end }}
  {{- if .Values.token.secretName }}
  authorization:
    type: Bearer
    credentials:
      name: {{ .Values.token.secretName | quote }}
      key: {{ .Values.token.key | quote }}
  {{- end }}
  relabelings:
    # The operator labels the target with the exporter's own pod, which would rename a workload's
    # labels to exported_pod and so on. With honorLabels, the host's series would keep that pod.
    - action: labeldrop
      regex: namespace|pod|container|service|endpoint
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_node_name]
      targetLabel: node
    # Use the node's name instead of the pod's address, so series continue when the pod is replaced.
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_node_name]
      targetLabel: instance
    {{- with .Values.scrape.relabelings }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  metricRelabelings:
    # Inside a pod, the kernel reports the pod's name as the host name.
    - action: replace
      sourceLabels: [__name__, node]
      regex: accel_host_info;(.+)
      targetLabel: hostname
    {{- with .Values.scrape.metricRelabelings }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end -}}
