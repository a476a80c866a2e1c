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
    app.kubernetes.io/version: 0.2.0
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
      metricRelabelings:
        # Inside a pod, the kernel reports the pod's name as the host name.
        - action: replace
          sourceLabels: [__name__, node]
          regex: accel_host_info;(.+)
          targetLabel: hostname
