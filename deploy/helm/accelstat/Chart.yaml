apiVersion: v2
name: accelstat
description: Load, memory and power of GPUs and NPUs, per pod, for Prometheus
type: application
version: 0.1.0
appVersion: 0.1.0
# For securityContext.appArmorProfile. The -0 admits versions such as EKS's, which have a suffix.
kubeVersion: ">=1.30.0-0"
keywords: [prometheus, exporter, gpu, npu, intel, neuron]
