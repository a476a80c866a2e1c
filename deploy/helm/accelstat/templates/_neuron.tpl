{{/*
accelstat starts neuron-monitor as its child, so it has to run in AWS's image. Its own image has no
cp to get it there, and a volume of type `image` needs a recent cluster and runtime.
*/}}
{{- define "accelstat.copyIntoMonitorImage" -}}
# accelstat's image holds no cp, so AWS's lends its own, with the loader and libraries that it needs.
- name: lend-cp
  image: {{ .Values.neuron.monitor.image | quote }}
  command:
    - /bin/sh
    - -euc
    - |
      # Where all of coreutils is one program, cp is only a script that names it.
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
