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
      # Drivers and neuron-monitor identify processes by the host's pids.
      hostPID: true
      securityContext:
        seccompProfile:
          type: RuntimeDefault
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
            - --rootfs=/host
            - --max_process_groups=100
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
            # Added capabilities take effect only for user 0, and only root can read the energy counters.
            runAsUser: 0
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
              add:
                # Allows listing /proc/PID/fd of other users' processes.
                - DAC_READ_SEARCH
                # Allows reading the links in /proc/PID/fd, and /proc/PID/fdinfo.
                - SYS_PTRACE
                # Allows reading the counters of Intel GPUs and memory controllers.
                - PERFMON
            # The default profile forbids reading a process under any other profile, and logs each attempt.
            appArmorProfile:
              type: Unconfined
          volumeMounts:
            # Gives each process's open devices, busy time and container id.
            - name: proc
              mountPath: /host/proc
              readOnly: true
              recursiveReadOnly: IfPossible
            # Describes the devices. A container's own /sys hides the energy counters.
            - name: sys
              mountPath: /host/sys
              readOnly: true
              recursiveReadOnly: IfPossible
            # The names of these links identify each container's pod. The logs themselves are not mounted.
            - name: container-names
              mountPath: /host/var/log/containers
              readOnly: true
              recursiveReadOnly: IfPossible
            # Gives the name of the node's OS.
            - name: os-release
              mountPath: /host/etc/os-release
              readOnly: true
              recursiveReadOnly: IfPossible
      volumes:
        - name: proc
          hostPath: {path: /proc, type: Directory}
        - name: sys
          hostPath: {path: /sys, type: Directory}
        - name: container-names
          hostPath: {path: /var/log/containers, type: Directory}
        - name: os-release
          hostPath: {path: /etc/os-release, type: File}
