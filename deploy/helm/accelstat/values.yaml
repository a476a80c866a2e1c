# docs/deploy.md says what each mode exposes. values.schema.json rejects unknown keys.

# full: reports figures per pod and process. Runs as user 0 with hostPID and three capabilities.
# unprivileged: reports only device totals. Meets the restricted Pod Security Standard.
mode: full

image:
  # A released chart names the release's image here. For the chart in a checkout, build an image
  # and push it, as docs/install.md shows.
  repository: ""
  # static: only the binary. glibc: can load a vendor's library, such as NVIDIA's NVML.
  variant: static
  # Defaults to the chart's appVersion, followed by -glibc for that variant.
  tag: ""
  # A digest (sha256:...) overrides the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

fullnameOverride: ""
port: 10137
# Time between samples.
interval: 1s
# Workloads to report even if they never hold an accelerator, which reveals a model that starts on
# the CPU. For example: [ollama, "container:frigate", "namespace:ml-*"]. Needs the full mode.
watch: []
# Groups of processes beyond this number are summed as "(other)".
maxProcessGroups: 100
# More flags for `accelstat serve`, such as --pid_label.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

intel:
  # Reads a card's VRAM size and exact use with an ioctl on /dev/dri. When disabled, VRAM use is the
  # sum over processes. Needs the full mode, and /dev/dri on every node that the pods run on.
  vram:
    enabled: false
    # The monitoring resource of Intel's device plugin: gpu.intel.com/monitoring. Older plugins, and
    # those with -monitoring-mode=split, have gpu.intel.com/i915_monitoring and xe_monitoring instead.
    # If empty, the container runs privileged, because it may otherwise open only its own devices.
    resource: ""

neuron:
  # Mounts the host's /opt/aws, whose neuron/logical_nc_config says whether Trn2's cores are paired.
  # Enabling the monitor always mounts this folder. Needs the full mode.
  hostConfig: false
  # Runs accelstat in AWS's image, privileged, so that it can start neuron-monitor. The monitor adds
  # busy time per pod, models, executions and latency to the figures in sysfs. Needs the full mode.
  monitor:
    enabled: false
    image: public.ecr.aws/neuron/neuron-monitor:1.11.0
    # Replaces the top-level `resources`, and adds what AWS's manifests give the monitor.
    resources:
      requests: {cpu: 281m, memory: 176Mi}
      limits: {memory: 628Mi}
  # Adds the metrics of AWS's own exporter, under their original names. Needs the monitor.
  compat: false

amd:
  # Needed for the memory of ROCm processes on a node with several AMD GPUs. Needs the full mode.
  privileged: false

nvidia:
  # Has NVIDIA's container runtime add NVML and the GPUs' nodes to the pod, which takes no GPU from
  # the workloads. Needs the glibc image. values-nvidia.yaml sets both.
  enabled: false
  # Empty if NVIDIA's runtime is the nodes' default.
  runtimeClassName: nvidia
  # Needed for the processes under MIG, and on nodes that ignore NVIDIA_VISIBLE_DEVICES in other
  # pods. Needs the full mode.
  privileged: false

tls:
  # A Secret of type kubernetes.io/tls in the release's namespace. Empty for plain HTTP.
  secretName: ""
  # The name that Prometheus expects in the certificate. Defaults to NAME.NAMESPACE.svc.
  serverName: ""
  # Where Prometheus finds the certificate to trust. The name defaults to tls.secretName.
  ca:
    secretName: ""
    key: ca.crt

token:
  # A Secret in the release's namespace with a bearer token. Empty for no authentication.
  secretName: ""
  key: token

# docs/deploy.md explains these values. There is no CPU limit, because a CPU-throttled probe misses
# its deadline and is reported as down.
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
# On nodes that enforce SELinux, the default type may be unable to read other containers' processes.
seLinuxOptions: {}
# The default profile of CRI-O before 1.36 refuses perf counters, which give an Intel GPU's load and
# DRAM traffic. There, set the type to Unconfined, or to Localhost and name a localhostProfile.
seccompProfile:
  type: RuntimeDefault

service:
  enabled: true
  annotations: {}

# Enable one of serviceMonitor, podMonitor and scrapeAnnotations. The first two, and prometheusRule,
# need the Prometheus Operator. Set their `labels` to match the operator's selectors.
serviceMonitor:
  enabled: false
  labels: {}
podMonitor:
  enabled: false
  labels: {}
# Adds the prometheus.io/* annotations to the pods. docs/deploy.md has the scrape job that they need.
scrapeAnnotations: false
# Applies to the ServiceMonitor or the PodMonitor. These relabelings run after the chart's own.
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

# Creates a ConfigMap for each dashboard, which Grafana's sidecar loads.
dashboards:
  enabled: false
  # Defaults to the release's namespace.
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
