# Written by deploy/kubernetes/generate from the Helm chart. Do not edit.
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: "accelstat"
  namespace: "accelstat"
  labels:
    app.kubernetes.io/instance: accelstat
    app.kubernetes.io/name: accelstat
    app.kubernetes.io/version: 0.1.0
    release: kube-prometheus-stack
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: accelstat
      app.kubernetes.io/instance: "accelstat"
  endpoints:
    - port: metrics
      path: /metrics
      scheme: http
      interval: 15s
      scrapeTimeout: 10s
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
      metricRelabelings:
        # In a pod, the kernel gives the pod's name as the host's.
        - action: replace
          sourceLabels: [__name__, node]
          regex: accel_host_info;(.+)
          targetLabel: hostname
