# Written by deploy/kubernetes/generate from the Helm chart. Do not edit.
---
apiVersion: v1
kind: Service
metadata:
  name: "accelstat"
  namespace: "accelstat"
  labels:
    app.kubernetes.io/instance: accelstat
    app.kubernetes.io/name: accelstat
    app.kubernetes.io/version: 0.2.0
spec:
  # Each pod reports only its own node, so a load-balanced address would be useless.
  clusterIP: None
  selector:
    app.kubernetes.io/name: accelstat
    app.kubernetes.io/instance: "accelstat"
  ports:
    - name: metrics
      port: 10137
      targetPort: metrics
      appProtocol: http
