{{/* Lists the host paths that the pod mounts, under the key `paths`. All are mounted read-only. */}}
{{- define "accelstat.hostPaths" -}}
paths:
{{- if eq .Values.mode "full" }}
  - name: proc
    path: /proc
    why: Gives each process's open devices, busy time and container id.
  - name: sys
    path: /sys
    why: Describes the devices. A container's own /sys hides the energy counters.
  - name: container-names
    path: /var/log/containers
    why: The names of these links identify each container's pod. The logs themselves are not mounted.
  - name: os-release
    path: /etc/os-release
    type: File
    why: Gives the name of the node's OS.
  {{- if .Values.intel.vram.enabled }}
  - name: dri
    path: /dev/dri
    why: A card's VRAM is read with an ioctl on its device node.
  {{- end }}
  {{- if (.Values.nvidia).enabled }}
  - name: release
    path: /run/accelstat
    type: DirectoryOrCreate
    why: The file release-nvidia in this folder makes accelstat let go of NVIDIA's driver.
  {{- end }}
  {{- if or .Values.neuron.hostConfig .Values.neuron.monitor.enabled }}
  - name: neuron-config
    path: /opt/aws
    type: DirectoryOrCreate
    why: The file neuron/logical_nc_config in this folder says whether cores are paired.
  {{- end }}
{{- end }}
{{- end -}}

{{/* A security context that meets the restricted Pod Security Standard. */}}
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
# Added capabilities take effect only for user 0, and only root can read the energy counters.
runAsUser: 0
readOnlyRootFilesystem: true
{{- if .Values.neuron.monitor.enabled }}
# Lets neuron-monitor open /dev/neuron*. Requesting a device would take it from the workloads.
privileged: true
{{- else if (.Values.nvidia).privileged }}
# Lets NVML list the processes of MIG instances.
privileged: true
{{- else if (.Values.amd).privileged }}
# KFD says which GPU a ROCm process uses only to a container that may open that GPU.
privileged: true
{{- else if and $vram.enabled (not $vram.resource) }}
# Lets accelstat open /dev/dri without Intel's device plugin.
privileged: true
{{- else }}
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
{{- end }}
{{- end -}}
{{- end -}}
