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
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: neuron.amazonaws.com/present
                operator: In
                values:
                - "true"
            - matchExpressions:
              - key: node.kubernetes.io/instance-type
                operator: In
                values:
                - inf1.xlarge
                - inf1.2xlarge
                - inf1.6xlarge
                - inf1.24xlarge
                - inf2.xlarge
                - inf2.8xlarge
                - inf2.24xlarge
                - inf2.48xlarge
                - trn1.2xlarge
                - trn1.32xlarge
                - trn1n.32xlarge
                - trn2.3xlarge
                - trn2.48xlarge
                - trn2u.48xlarge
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
      initContainers:
        # accelstat's image has no cp, so copy cp, its loader and its libraries out of AWS's image.
        - name: lend-cp
          image: "public.ecr.aws/neuron/neuron-monitor:1.11.0"
          command:
            - /bin/sh
            - -euc
            - |
              # If coreutils is built as a single program, cp is only a script that calls that program.
              program=$(command -v coreutils || command -v cp)
              cp -fL "$program" /programs/cp
              cp -fL $(ldd "$program" | grep -o '/[^ ]*') /programs/
              mv -f /programs/ld-* /programs/loader
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            runAsGroup: 65534
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 25m
              memory: 48Mi
          volumeMounts:
            - {name: programs, mountPath: /programs}
        - name: copy-accelstat
          image: "accelstat:0.2.0"
          imagePullPolicy: IfNotPresent
          command: [/programs/loader, --library-path, /programs, /programs/cp, -f, /accelstat, /programs/]
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            runAsGroup: 65534
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 25m
              memory: 48Mi
          volumeMounts:
            - {name: programs, mountPath: /programs}
      containers:
        - name: accelstat
          image: "public.ecr.aws/neuron/neuron-monitor:1.11.0"
          command: [/programs/accelstat]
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
              memory: 628Mi
            requests:
              cpu: 281m
              memory: 176Mi
          securityContext:
            # Added capabilities take effect only for user 0, and only root can read the energy counters.
            runAsUser: 0
            readOnlyRootFilesystem: true
            # Lets neuron-monitor open /dev/neuron*. Requesting a device would take it from the workloads.
            privileged: true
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
            # The file neuron/logical_nc_config in this folder says whether cores are paired.
            - name: neuron-config
              mountPath: /host/opt/aws
              readOnly: true
              recursiveReadOnly: IfPossible
            # neuron-monitor looks for logical_nc_config under this path.
            - {name: neuron-config, mountPath: /opt-aws, readOnly: true}
            - {name: programs, mountPath: /programs, readOnly: true}
            # AWS does not say that neuron-monitor can run without a writable folder.
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: proc
          hostPath: {path: /proc, type: Directory}
        - name: sys
          hostPath: {path: /sys, type: Directory}
        - name: container-names
          hostPath: {path: /var/log/containers, type: Directory}
        - name: os-release
          hostPath: {path: /etc/os-release, type: File}
        - name: neuron-config
          hostPath: {path: /opt/aws, type: DirectoryOrCreate}
        - name: programs
          emptyDir: {sizeLimit: 128Mi}
        - name: scratch
          emptyDir: {sizeLimit: 64Mi}
