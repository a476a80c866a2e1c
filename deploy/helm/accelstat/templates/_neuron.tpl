{{/*
accelstat starts neuron-monitor as its child, so accelstat has to run in AWS's image. These init
containers copy the binary there. A volume of type `image` would need a recent cluster and runtime.
*/}}
{{- define "accelstat.copyIntoMonitorImage" -}}
# accelstat's image has no cp, so copy cp, its loader and its libraries out of AWS's image.
- name: lend-cp
  image: {{ .Values.neuron.monitor.image | quote }}
  command:
    - /bin/sh
    - -euc
    - |
      # If coreutils is built as a single program, cp is only a script that calls that program.
      program=$(command -v coreutils || command -v cp)
      cp -fL "$program" /programs/cp
      cp -fL $(ldd "$program" | grep -o '/[^ ]*') /programs/
      mv -f /programs/ld-* /programs/loader
  {{- include "accelstat.copyStep" . | nindent 2 }}
- name: copy-accelstat
  image: {{ include "accelstat.image" . | quote }}
  imagePullPolicy: {{ .Values.image.pullPolicy }}
  command: [/programs/loader, --library-path, /programs, /programs/cp, -f, /accelstat, /programs/]
  {{- include "accelstat.copyStep" . | nindent 2 }}
{{- end -}}

{{- define "accelstat.copyStep" -}}
securityContext:
  {{- include "accelstat.noGrants" . | nindent 2 }}
resources:
  {{- toYaml .Values.resources | nindent 2 }}
volumeMounts:
  - {name: programs, mountPath: /programs}
{{- end -}}
