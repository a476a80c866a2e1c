# docs/deploy.md says what each mode exposes. values.schema.json refuses keys that are not here.

# full: figures per pod and process. It runs as user 0 with the host's pids and three capabilities.
# unprivileged: device totals only. It meets the restricted Pod Security Standard.
mode: full

# No image is published: build one and push it, as docs/install.md shows.
image:
  repository: accelstat
  # Empty for the chart's appVersion.
  tag: ""
  # sha256:..., which takes the tag's place.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

fullnameOverride: ""
port: 10137
# Time between samples.
interval: 1s
# Workloads to report even if they never hold an accelerator, so that a start on the CPU shows:
# [ollama, "container:frigate", "namespace:ml-*"]. Needs the full mode.
watch: []
# Further processes are summed as "(other)".
maxProcessGroups: 100
# More flags for `accelstat serve`, such as --pid_label.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

intel:
  # A card's VRAM size, and its exact use, come from an ioctl on /dev/dri. Without it, use is the
  # sum over processes. Needs the full mode, and /dev/dri on every node that the pods run on.
  vram:
    enabled: false
    # A container may open only the devices that it was given. Name the monitoring resource of
    # Intel's device plugin, such as gpu.intel.com/i915_monitoring. If empty, it runs privileged.
    resource: ""

neuron:
  # Mounts the host's /opt/aws, whose neuron/logical_nc_config says whether Trn2's cores are paired.
  # Always done with the monitor. Needs the full mode.
  hostConfig: false
  # Runs accelstat in AWS's image, privileged, so that it can start neuron-monitor. That adds busy
  # time per pod, models, executions and latency to what sysfs gives. Needs the full mode.
  monitor:
    enabled: false
    image: public.ecr.aws/neuron/neuron-monitor:1.11.0
    # These take the place of `resources`. They are accelstat's plus what AWS gives the monitor.
    resources:
      requests: {cpu: 281m, memory: 176Mi}
      limits: {memory: 628Mi}
  # Adds the metrics of AWS's own exporter, under their names. Needs the monitor.
  compat: false

tls:
  # A Secret of type kubernetes.io/tls in the release's namespace. Empty for plain HTTP.
  secretName: ""
  # The name that Prometheus expects in the certificate. Empty for NAME.NAMESPACE.svc.
  serverName: ""
  # Where Prometheus finds the certificate to trust. An empty name means the Secret above.
  ca:
    secretName: ""
    key: ca.crt

token:
  # A Secret in the release's namespace with a bearer token. Empty for no authentication.
  secretName: ""
  key: token

# Measured: see docs/deploy.md. There is no CPU limit, because a throttled probe misses its deadline
# and is reported as down.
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
# For nodes that enforce SELinux, whose default type may not read other containers' processes.
seLinuxOptions: {}

service:
  enabled: true
  annotations: {}

# Turn on one of serviceMonitor, podMonitor and scrapeAnnotations. The first two, and prometheusRule,
# need the Prometheus Operator. Their `labels` are for its selectors.
serviceMonitor:
  enabled: false
  labels: {}
podMonitor:
  enabled: false
  labels: {}
# prometheus.io/scrape and its kin, on the pods. docs/deploy.md has the job that they need.
scrapeAnnotations: false
# For either monitor. The relabelings come after the chart's own.
scrape:
  interval: 15s
  timeout: 10s
  relabelings: []
  metricRelabelings: []

prometheusRule:
  enabled: false
  labels: {}
  # Names of alerts to leave out.
  disabledAlerts: []

# A ConfigMap for each dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  # Empty for the release's.
  namespace: ""
  labels:
    grafana_dashboard: "1"
  annotations: {}

networkPolicy:
  enabled: false
  # Who may connect, as NetworkPolicy peers. The default is Prometheus, in any namespace.
  from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          app.kubernetes.io/name: prometheus
