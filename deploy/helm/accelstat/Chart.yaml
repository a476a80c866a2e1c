apiVersion: v2
name: accelstat
description: Load, memory and power of GPUs and NPUs, per pod, for Prometheus
type: application
version: 0.2.0
appVersion: 0.2.0
# securityContext.appArmorProfile needs 1.30. The -0 allows versions with a suffix, such as EKS's.
kubeVersion: ">=1.30.0-0"
keywords: [prometheus, exporter, gpu, npu, intel, neuron]
