# The chart's default values in release 0.1.0, which must keep working.
mode: full
image:
  repository: accelstat
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
fullnameOverride: ""
port: 10137
interval: 1s
watch: []
maxProcessGroups: 100
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
intel:
  vram:
    enabled: false
    resource: ""
neuron:
  hostConfig: false
  monitor:
    enabled: false
    image: public.ecr.aws/neuron/neuron-monitor:1.11.0
    resources:
      requests: {cpu: 281m, memory: 176Mi}
      limits: {memory: 628Mi}
  compat: false
tls:
  secretName: ""
  serverName: ""
  ca:
    secretName: ""
    key: ca.crt
token:
  secretName: ""
  key: token
resources:
  requests: {cpu: 25m, memory: 48Mi}
  limits: {memory: 128Mi}
nodeSelector:
  kubernetes.io/os: linux
affinity: {}
tolerations:
  - {key: aws.amazon.com/neuron, operator: Exists}
  - {key: aws.amazon.com/neuroncore, operator: Exists}
  - {key: gpu.intel.com/i915, operator: Exists}
  - {key: gpu.intel.com/xe, operator: Exists}
  - {key: npu.intel.com/accel, operator: Exists}
  - {key: amd.com/gpu, operator: Exists}
priorityClassName: ""
maxUnavailable: 10%
podLabels: {}
podAnnotations: {}
seLinuxOptions: {}
service:
  enabled: true
  annotations: {}
serviceMonitor:
  enabled: false
  labels: {}
podMonitor:
  enabled: false
  labels: {}
scrapeAnnotations: false
scrape:
  interval: 15s
  timeout: 10s
  relabelings: []
  metricRelabelings: []
prometheusRule:
  enabled: false
  labels: {}
  disabledAlerts: []
dashboards:
  enabled: false
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}
networkPolicy:
  enabled: false
  from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          app.kubernetes.io/name: prometheus
