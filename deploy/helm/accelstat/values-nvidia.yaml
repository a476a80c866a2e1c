# Values for nodes with NVIDIA GPUs and NVIDIA's GPU Operator. The pods request no nvidia.com/gpu, so
# they take no GPU from the workloads. docs/nvidia.md covers MIG and other setups.

image:
  variant: glibc

nvidia:
  enabled: true

# The GPU Operator sets this label.
nodeSelector:
  nvidia.com/gpu.present: "true"
tolerations:
  - {key: nvidia.com/gpu, operator: Exists}

# NVML's own memory use has not been measured, so the limit leaves room for it.
resources:
  requests: {cpu: 25m, memory: 96Mi}
  limits: {memory: 512Mi}
