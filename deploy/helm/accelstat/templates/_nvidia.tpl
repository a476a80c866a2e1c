{{/* Lists the variables from which NVIDIA's container runtime decides what to add to the container. */}}
{{- define "accelstat.nvidiaEnv" -}}
- {name: NVIDIA_VISIBLE_DEVICES, value: all}
- {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
{{- if .privileged }}
- {name: NVIDIA_MIG_MONITOR_DEVICES, value: all}
{{- end }}
{{- end -}}
