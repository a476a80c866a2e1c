# Written by deploy/kubernetes/generate from the Helm chart. Do not edit.
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: "accelstat"
  namespace: "accelstat"
  labels:
    app.kubernetes.io/instance: accelstat
    app.kubernetes.io/name: accelstat
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: accelstat
      app.kubernetes.io/instance: "accelstat"
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: accelstat
        app.kubernetes.io/name: accelstat
        app.kubernetes.io/version: 0.2.0
    spec:
      # accelstat never calls the API server.
      automountServiceAccountToken: false
      # A Service named accelstat would set ACCELSTAT_* variables, which accelstat reads as flags.
      enableServiceLinks: false
      securityContext:
        seccompProfile:
          type: RuntimeDefault
        # Makes the mounted Secrets readable.
        fsGroup: 65534
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - key: aws.amazon.com/neuron
          operator: Exists
        - key: aws.amazon.com/neuroncore
          operator: Exists
        - key: gpu.intel.com/i915
          operator: Exists
        - key: gpu.intel.com/xe
          operator: Exists
        - key: npu.intel.com/accel
          operator: Exists
        - key: amd.com/gpu
          operator: Exists
      containers:
        - name: accelstat
          image: "accelstat:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=:10137
            - --interval=1s
            - --max_process_groups=0
            # The drm probe sums over processes, and this mode cannot see any.
            - --probes=-drm
          ports:
            - name: metrics
              containerPort: 10137
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
              scheme: HTTP
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
              scheme: HTTP
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 25m
              memory: 48Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            runAsGroup: 65534
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
