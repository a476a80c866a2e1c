{{/* How a ServiceMonitor and a PodMonitor alike scrape a pod. */}}
{{- define "accelstat.endpoint" -}}
- port: metrics
  path: /metrics
  scheme: {{ include "accelstat.scheme" . }}
  interval: {{ .Values.scrape.interval }}
  scrapeTimeout: {{ .Values.scrape.timeout }}
  {{- with .Values.tls }}
  {{- if .secretName }}
  tlsConfig:
    # Prometheus connects to a pod's address, which no certificate names.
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
    # The operator has labelled the target with the exporter's own pod. That would turn a workload's
    # labels into exported_pod and so on, and honorLabels would still leave it on the host's series.
    - action: labeldrop
      regex: namespace|pod|container|service|endpoint
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_node_name]
      targetLabel: node
    # In place of the pod's address, so that a node's series go on when its pod is replaced.
    - action: replace
      sourceLabels: [__meta_kubernetes_pod_node_name]
      targetLabel: instance
    {{- with .Values.scrape.relabelings }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
  metricRelabelings:
    # In a pod, the kernel gives the pod's name as the host's.
    - action: replace
      sourceLabels: [__name__, node]
      regex: accel_host_info;(.+)
      targetLabel: hostname
    {{- with .Values.scrape.metricRelabelings }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end -}}
