{{/* Rejects values that conflict. The schema could reject them too, but could not say why. */}}
{{- define "accelstat.checks" -}}
{{- with .Values -}}
  {{- if eq .mode "unprivileged" -}}
    {{- range $name, $set := dict "watch" .watch "amd.privileged" (.amd).privileged "nvidia.privileged" (.nvidia).privileged "intel.vram.enabled" .intel.vram.enabled "neuron.hostConfig" .neuron.hostConfig "neuron.monitor.enabled" .neuron.monitor.enabled -}}
      {{- if $set -}}
        {{- fail (printf "%s needs mode: full" $name) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- if and .neuron.compat (not .neuron.monitor.enabled) -}}
    {{- fail "neuron.compat needs neuron.monitor.enabled, because sysfs has no tags" -}}
  {{- end -}}
  {{- if and (.nvidia).enabled (ne (toString .image.variant) "glibc") -}}
    {{- fail "nvidia.enabled needs image.variant: glibc, because a static binary cannot load NVML" -}}
  {{- end -}}
  {{- if and (.nvidia).privileged (not (.nvidia).enabled) -}}
    {{- fail "nvidia.privileged needs nvidia.enabled" -}}
  {{- end -}}
  {{- if and .serviceMonitor.enabled (not .service.enabled) -}}
    {{- fail "serviceMonitor needs service.enabled. Enable the Service, or use podMonitor instead" -}}
  {{- end -}}
  {{- if gt (len (compact (list .serviceMonitor.enabled .podMonitor.enabled .scrapeAnnotations))) 1 -}}
    {{- fail "Enable only one of serviceMonitor, podMonitor and scrapeAnnotations, or each node is scraped twice" -}}
  {{- end -}}
  {{- if gt (include "accelstat.seconds" .scrape.timeout | int) (include "accelstat.seconds" .scrape.interval | int) -}}
    {{- fail "scrape.timeout is longer than scrape.interval, so the Prometheus Operator would ignore the monitor. Shorten the timeout" -}}
  {{- end -}}
  {{- with .seccompProfile -}}
    {{- if ne (eq .type "Localhost") (not (empty .localhostProfile)) -}}
      {{- fail "Set both seccompProfile.type: Localhost and seccompProfile.localhostProfile, or neither" -}}
    {{- end -}}
    {{- if and (eq .type "Unconfined") (eq $.Values.mode "unprivileged") -}}
      {{- fail "seccompProfile.type: Unconfined needs mode: full. The unprivileged mode opens no perf counters" -}}
    {{- end -}}
  {{- end -}}
  {{- if and .neuron.monitor.enabled (eq (toString .image.variant) "glibc") -}}
    {{- fail "neuron.monitor.enabled needs image.variant: static, because the binary is copied into AWS's image" -}}
  {{- end -}}
  {{- if not (or .image.repository .image.tag .image.digest (eq .image.pullPolicy "Never")) -}}
    {{- fail (printf "The chart in a checkout has no image. Install a release's chart, or run `docker build%s -t REGISTRY/%s .`, push that image, and add --set image.repository=REGISTRY/accelstat" (ternary " --target glibc" "" (eq (toString .image.variant) "glibc")) (include "accelstat.image" $)) -}}
  {{- end -}}
{{- end -}}
{{- end -}}

{{- define "accelstat.seconds" -}}
{{ mul (regexFind "[0-9]+" . | atoi) (ternary 60 1 (hasSuffix "m" .)) }}
{{- end -}}
