{{- include "accelstat.checks" . -}}
{{- $full := eq .Values.mode "full" -}}
{{- $monitor := .Values.neuron.monitor -}}
{{- $nvidia := .Values.nvidia | default dict -}}
{{- $env := .Values.extraEnv -}}
{{- if $nvidia.enabled -}}
  {{- $env = concat (include "accelstat.nvidiaEnv" $nvidia | fromYamlArray) $env -}}
{{- end -}}
{{- $hostPaths := (include "accelstat.hostPaths" . | fromYaml).paths -}}
{{- $annotations := deepCopy .Values.podAnnotations -}}
{{- if .Values.scrapeAnnotations -}}
  {{- $_ := set $annotations "prometheus.io/scrape" "true" -}}
  {{- $_ := set $annotations "prometheus.io/port" (toString .Values.port) -}}
  {{- $_ := set $annotations "prometheus.io/scheme" (include "accelstat.scheme" .) -}}
{{- end -}}
{{- $resources := ternary $monitor.resources .Values.resources $monitor.enabled | deepCopy -}}
{{- if and .Values.intel.vram.enabled .Values.intel.vram.resource -}}
  {{- $resources = merge $resources (dict "limits" (dict .Values.intel.vram.resource 1)) -}}
{{- end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "accelstat.metadata" (list . dict) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "accelstat.selector" . | nindent 6 }}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    metadata:
      labels:
        {{- include "accelstat.labels" (list . .Values.podLabels) | nindent 8 }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      # accelstat never calls the API server.
      automountServiceAccountToken: false
      # A Service named accelstat would set ACCELSTAT_* variables, which accelstat reads as flags.
      enableServiceLinks: false
      {{- if $full }}
      # Drivers and neuron-monitor identify processes by the host's pids.
      hostPID: true
      {{- end }}
      securityContext:
        seccompProfile:
          {{- /* An upgrade from 0.1.0 with --reuse-values does not have this key. */}}
          {{- .Values.seccompProfile | default (dict "type" "RuntimeDefault") | toYaml | nindent 10 }}
        {{- if not $full }}
        # Makes the mounted Secrets readable.
        fsGroup: 65534
        {{- end }}
        {{- with .Values.seLinuxOptions }}
        seLinuxOptions:
          {{- toYaml . | nindent 10 }}
        {{- end }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "affinity" "tolerations" }}
      {{- with get $.Values $key }}
      {{ $key }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if and $nvidia.enabled $nvidia.runtimeClassName }}
      runtimeClassName: {{ quote $nvidia.runtimeClassName }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- if $monitor.enabled }}
      initContainers:
        {{- include "accelstat.copyIntoMonitorImage" . | nindent 8 }}
      {{- end }}
      containers:
        - name: accelstat
          {{- if $monitor.enabled }}
          image: {{ $monitor.image | quote }}
          command: [/programs/accelstat]
          {{- else }}
          image: {{ include "accelstat.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          {{- end }}
          args:
            - serve
            - --listen=:{{ .Values.port }}
            - --interval={{ .Values.interval }}
            {{- if $full }}
            - --rootfs=/host
            - --max_process_groups={{ int .Values.maxProcessGroups }}
            {{- else }}
            - --max_process_groups=0
            # The drm probe sums over processes, and this mode cannot see any.
            - --probes=-drm
            {{- end }}
            {{- with .Values.watch }}
            - {{ printf "--watch=%s" (join "," .) | quote }}
            {{- end }}
            {{- if .Values.neuron.compat }}
            - --neuron_compat
            {{- end }}
            {{- if .Values.tls.secretName }}
            - --tls_cert=/secrets/tls/tls.crt
            - --tls_key=/secrets/tls/tls.key
            {{- end }}
            {{- if .Values.token.secretName }}
            - --token_file=/secrets/token/token
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with $env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: {{ .Values.port }}
          {{- /* Neither route needs the token, and the kubelet does not verify the certificate. */}}
          {{- range $probe, $path := dict "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
          {{ $probe }}:
            httpGet:
              path: {{ $path }}
              port: metrics
              scheme: {{ include "accelstat.scheme" $ | upper }}
            timeoutSeconds: 5
          {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml $resources | nindent 12 }}
          securityContext:
            {{- include "accelstat.grants" . | nindent 12 }}
          {{- if or $full .Values.tls.secretName .Values.token.secretName .Values.extraVolumeMounts }}
          volumeMounts:
            {{- range $hostPaths }}
            # {{ .why }}
            - name: {{ .name }}
              mountPath: /host{{ .path }}
              readOnly: true
              recursiveReadOnly: IfPossible
            {{- end }}
            {{- if $monitor.enabled }}
            # neuron-monitor looks for logical_nc_config under this path.
            - {name: neuron-config, mountPath: /opt-aws, readOnly: true}
            - {name: programs, mountPath: /programs, readOnly: true}
            # AWS does not say that neuron-monitor can run without a writable folder.
            - {name: scratch, mountPath: /tmp}
            {{- end }}
            {{- /* Mount whole Secrets, because the kubelet never updates a mount with a subPath. */}}
            {{- if .Values.tls.secretName }}
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
            {{- end }}
            {{- if .Values.token.secretName }}
            - {name: token, mountPath: /secrets/token, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
      {{- if or $full .Values.tls.secretName .Values.token.secretName .Values.extraVolumes }}
      volumes:
        {{- range $hostPaths }}
        - name: {{ .name }}
          hostPath: {path: {{ .path }}, type: {{ .type | default "Directory" -}} }
        {{- end }}
        {{- if $monitor.enabled }}
        - name: programs
          emptyDir: {sizeLimit: 128Mi}
        - name: scratch
          emptyDir: {sizeLimit: 64Mi}
        {{- end }}
        {{- with .Values.tls.secretName }}
        - name: tls
          secret:
            secretName: {{ quote . }}
            defaultMode: 288  # 0440
            items:
              - {key: tls.crt, path: tls.crt}
              - {key: tls.key, path: tls.key}
        {{- end }}
        {{- with .Values.token.secretName }}
        - name: token
          secret:
            secretName: {{ quote . }}
            defaultMode: 288  # 0440
            items:
              - {key: {{ quote $.Values.token.key }}, path: token}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- end }}
