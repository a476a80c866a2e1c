{{/* Rejects values that conflict. The schema could reject them too, but could not say why. */}}
{{- define "accelstat.checks" -}}
{{- with .Values -}}
  {{- if eq .mode "unprivileged" -}}
    {{- range $name, $set := dict "watch" .watch "intel.vram.enabled" .intel.vram.enabled "neuron.hostConfig" .neuron.hostConfig "neuron.monitor.enabled" .neuron.monitor.enabled -}}
      {{- if $set -}}
        {{- fail (printf "%s needs mode: full" $name) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
  {{- if and .neuron.compat (not .neuron.monitor.enabled) -}}
    {{- fail "neuron.compat needs neuron.monitor.enabled, because sysfs has no tags" -}}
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
{{- end -}}
{{- end -}}

{{- define "accelstat.seconds" -}}
{{ mul (regexFind "[0-9]+" . | atoi) (ternary 60 1 (hasSuffix "m" .)) }}
{{- end -}}
