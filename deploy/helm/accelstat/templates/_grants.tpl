{{/* The host's paths that the pod sees, as a list under `paths`. All are mounted read-only. */}}
{{- define "accelstat.hostPaths" -}}
paths:
{{- if eq .Values.mode "full" }}
  - name: proc
    path: /proc
    why: Which process holds which device, its busy time, and its container's id.
  - name: sys
    path: /sys
    why: The devices. A container's own /sys has the energy counters masked.
  - name: container-names
    path: /var/log/containers
    why: The names of these links give a container's pod. The logs that they lead to are not mounted.
  - name: os-release
    path: /etc/os-release
    type: File
    why: The name of the node's OS.
  {{- if .Values.intel.vram.enabled }}
  - name: dri
    path: /dev/dri
    why: The ioctl for a card's VRAM.
  {{- end }}
  {{- if or .Values.neuron.hostConfig .Values.neuron.monitor.enabled }}
  - name: neuron-config
    path: /opt/aws
    type: DirectoryOrCreate
    why: Its neuron/logical_nc_config says whether cores are paired.
  {{- end }}
{{- end }}
{{- end -}}

{{/* Meets the restricted Pod Security Standard. */}}
{{- define "accelstat.noGrants" -}}
runAsNonRoot: true
runAsUser: 65534
runAsGroup: 65534
readOnlyRootFilesystem: true
allowPrivilegeEscalation: false
capabilities:
  drop: [ALL]
{{- end -}}

{{- define "accelstat.grants" -}}
{{- $vram := .Values.intel.vram -}}
{{- if eq .Values.mode "unprivileged" -}}
{{ include "accelstat.noGrants" . }}
{{- else -}}
# Kubernetes makes added capabilities effective for no other user. The energy counters are root's too.
runAsUser: 0
readOnlyRootFilesystem: true
{{- if .Values.neuron.monitor.enabled }}
# For neuron-monitor to open /dev/neuron*. To request a device would take it from the workloads.
privileged: true
{{- else if and $vram.enabled (not $vram.resource) }}
# To open /dev/dri without the help of Intel's device plugin.
privileged: true
{{- else }}
allowPrivilegeEscalation: false
capabilities:
  drop: [ALL]
  add:
    # To list /proc/PID/fd of other users' processes.
    - DAC_READ_SEARCH
    # To read the links in it, and /proc/PID/fdinfo.
    - SYS_PTRACE
    # For the counters of an Intel GPU and of the memory controllers.
    - PERFMON
# The default profile forbids reading a process under any other, and logs each attempt.
appArmorProfile:
  type: Unconfined
{{- end }}
{{- end -}}
{{- end -}}
