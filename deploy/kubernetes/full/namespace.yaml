# Written by deploy/kubernetes/generate from the Helm chart. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: accelstat
  labels:
    pod-security.kubernetes.io/enforce: privileged
