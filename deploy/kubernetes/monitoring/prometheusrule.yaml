# Written by deploy/kubernetes/generate from the Helm chart. Do not edit.
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: "accelstat"
  namespace: "accelstat"
  labels:
    app.kubernetes.io/instance: accelstat
    app.kubernetes.io/name: accelstat
    app.kubernetes.io/version: 0.2.0
    release: kube-prometheus-stack
spec:
  groups:
    - name: accelstat-workloads
      rules:
      - expr: max without (engine) (avg without (core) (rate(accel_engine_busy_seconds_total[5m])))
        record: device:accel_busy:rate5m
      - expr: |
          max without (engine) (avg without (device, core) (sum without (container, process, tag, pid) (
            rate(accel_process_busy_seconds_total{pod!="",
              engine!~"video|video_enhance|copy|dec|enc|enc_1|jpeg|vpe|dma|tfu|cache_clean|cpu|av1_dec|jpeg_enc|rga2|rga3"}[2m])
          )))
        record: pod:accel_utilization:rate2m
      - expr: |
          sum without (mode, container, process, tag, pid) (
            label_replace(label_replace(label_replace(
              rate(accel_process_cpu_seconds_total{process!="(other)"}[5m]),
              "workload", "$1", "process", "(.+)"),
              "workload", "$1", "container", "(.+)"),
              "workload", "$1", "pod", "(.+)")
          )
        record: workload:accel_cpu:rate5m
      - expr: |
          sum without (device, engine, core, container, process, tag, pid) (
            label_replace(label_replace(label_replace(
              rate(accel_process_busy_seconds_total{process!="(other)",
                engine!~"video|video_enhance|copy|dec|enc|enc_1|jpeg|vpe|dma|tfu|cache_clean|cpu|av1_dec|jpeg_enc|rga2|rga3"}[5m]),
              "workload", "$1", "process", "(.+)"),
              "workload", "$1", "container", "(.+)"),
              "workload", "$1", "pod", "(.+)")
          )
        record: workload:accel_model_busy:rate5m
      - expr: |
          max without (container, process, tag, pid) (
            label_replace(label_replace(label_replace(
              max_over_time(accel_process_attached{process!="(other)"}[5m]),
              "workload", "$1", "process", "(.+)"),
              "workload", "$1", "container", "(.+)"),
              "workload", "$1", "pod", "(.+)")
          )
        record: workload_device:accel_attached:max5m
      - expr: |
          max without (reason, container, process, tag, pid) (
            label_replace(label_replace(label_replace(
              max_over_time(accel_process_busy_unknown[5m]),
              "workload", "$1", "process", "(.+)"),
              "workload", "$1", "container", "(.+)"),
              "workload", "$1", "pod", "(.+)")
          )
        record: workload_device:accel_busy_unknown:max5m
      - expr: |
          group without (core) (
              sum without (core) (rate(accel_engine_busy_seconds_total[5m])) > 0.01
            unless
                sum without (core, namespace, pod, container, process, tag, pid) (
                  rate(accel_process_busy_seconds_total{process!="(other)"}[5m]))
              > 0.9 * sum without (core) (rate(accel_engine_busy_seconds_total[5m]))
          )
          or
          group without (kind, vendor, model, driver, bus_id) (
              accel_device_info
            unless on (instance, device) accel_engine_info
            unless on (instance, device)
              max without (part) (rate(accel_awake_seconds_total[5m])) < 0.01
          )
        record: engine:accel_unbilled:present
      - expr: |
          workload:accel_cpu:rate5m > 0.5
          unless
            workload:accel_model_busy:rate5m > 0.01
          unless ignoring (device)
            workload_device:accel_busy_unknown:max5m
          unless on (instance)
            min_over_time(accel_probe_up[5m]) == 0
        record: workload:accel_fallback_cpu:rate5m
      - alert: AccelWorkloadOnCPU
        annotations:
          description: '{{ $labels.workload }} on {{ $labels.instance }} keeps {{ $value
            | printf "%.1f" }} CPUs busy and runs no model on an accelerator.'
          summary: A workload has fallen back to the CPU.
        expr: workload:accel_fallback_cpu:rate5m
        for: 10m
        labels:
          severity: warning
      - alert: AccelDeviceHeldButIdle
        annotations:
          description: '{{ $labels.device }} on {{ $labels.instance }} is held by a process
            but is under 1 % busy.'
          summary: An accelerator is held but idle.
        expr: |
          (
            device:accel_busy:rate5m < 0.01
            or max without (part) (rate(accel_awake_seconds_total[5m])) < 0.01
          )
          and on (instance, device) accel_process_attached == 1
          unless on (instance, device) accel_device_busy_incomplete
          unless on (instance, device) workload_device:accel_busy_unknown:max5m
          unless on (instance) accel_probe_up == 0
        for: 1h
        labels:
          severity: info
      - alert: AccelPodHoldsIdleShare
        annotations:
          description: '{{ $labels.namespace }}/{{ $labels.pod }} holds {{ $labels.device
            }} on {{ $labels.instance }}, but only other workloads use the device.'
          summary: A pod holds a share of an accelerator and does not use it.
        expr: |
          workload_device:accel_attached:max5m{pod!=""} == 1
          and on (instance, device) device:accel_busy:rate5m >= 0.01
          unless on (instance, namespace, pod)
            sum by (instance, namespace, pod) (rate(accel_process_busy_seconds_total[5m])) > 0.01
          unless workload_device:accel_busy_unknown:max5m
          unless ignoring (device) workload:accel_fallback_cpu:rate5m
          unless on (instance) accel_probe_up == 0
        for: 1h
        labels:
          severity: info
    - name: accelstat-health
      rules:
      - alert: AccelThrottled
        annotations:
          description: '{{ $labels.device }} on {{ $labels.instance }} is throttled: {{
            $labels.reason }}.'
          summary: An accelerator is throttled.
        expr: avg_over_time(accel_throttled{reason!~"pl1|pl2|pl4|power_cap"}[5m]) > 0.5
        for: 10m
        labels:
          severity: warning
      - alert: AccelHostThermalPressure
        annotations:
          description: The thermal pressure of {{ $labels.instance }} is heavy or worse.
          summary: A Mac is under heavy thermal pressure.
        expr: accel_host_thermal_pressure >= 2
        for: 10m
        labels:
          severity: warning
      - alert: AccelMemoryNearlyFull
        annotations:
          description: '{{ $labels.device }} on {{ $labels.instance }} has {{ $value |
            humanizePercentage }} of its memory in use{{ if eq $labels.basis "clients"
            }} (estimated){{ end }}.'
          summary: An accelerator's memory is nearly full.
        expr: |
          accel_memory_used_bytes / accel_memory_total_bytes
          * ignoring (basis) group_left (basis) accel_memory_info > 0.95
          unless on (instance, device, location)
            label_replace(accel_memory_unified == 1, "location", "device", "", "")
        for: 10m
        labels:
          severity: warning
      - alert: AccelSharedMemoryNearlyFull
        annotations:
          description: '{{ $labels.instance }} has {{ $value | humanizePercentage }} of
            its memory in use.'
          summary: The system memory that an integrated accelerator uses is nearly full.
        expr: |
          1 - accel_host_memory_available_bytes / accel_host_memory_total_bytes > 0.95
          and on (instance) (
            accel_device_info unless on (instance, device) accel_memory_info{location="device"}
            or accel_memory_unified == 1
          )
        for: 10m
        labels:
          severity: warning
      - alert: AccelHardwareErrors
        annotations:
          description: '{{ $labels.device }} on {{ $labels.instance }} counted {{ $labels.error_type
            }}.'
          summary: An accelerator had an error that it could not correct.
        expr: increase(accel_hardware_errors_total{error_type!~".*_corrected|xid_application|xid_other"}[15m])
          > 0
        labels:
          severity: critical
      - alert: AccelDeviceUnhealthy
        annotations:
          description: '{{ $labels.device }} on {{ $labels.instance }} is unhealthy: {{
            $labels.reason }}.'
          summary: A driver reports part of an accelerator as unhealthy.
        expr: accel_unhealthy == 1
        for: 5m
        labels:
          severity: critical
      - alert: AccelDeviceMissing
        annotations:
          description: '{{ $labels.device }} on {{ $labels.instance }} is no longer listed
            by its driver.'
          summary: An accelerator has vanished.
        expr: accel_device_present == 0
        for: 5m
        labels:
          severity: critical
      - alert: AccelExecutionErrors
        annotations:
          description: '{{ or $labels.pod $labels.container $labels.process }} on {{ $labels.instance
            }} has {{ $value | printf "%.2g" }} failures a second.'
          summary: Runs of a model keep failing.
        expr: |
          sum without (result, device) (rate(accel_executions_total{result!~"completed|unknown"}[5m])) > 0
          or
            sum without (error_type) (rate(accel_execution_errors_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
      - alert: AccelProbeDown
        annotations:
          description: The {{ $labels.probe }} probe on {{ $labels.instance }} is down.
          summary: A probe is stuck or cannot read any of its sources.
        expr: avg_over_time(accel_probe_up[5m]) < 0.5
        for: 5m
        labels:
          severity: warning
      - alert: AccelExporterDown
        annotations:
          description: Prometheus cannot scrape accelstat on {{ $labels.instance }}.
          summary: accelstat is not responding.
        expr: up == 0 and on (job, instance) last_over_time(accel_build_info[1d])
        for: 10m
        labels:
          severity: warning
      - alert: AccelNoBusyFigure
        annotations:
          description: '{{ $labels.device }} ({{ $labels.model }}) on {{ $labels.instance
            }} reports no busy time.'
          summary: An accelerator's load cannot be read.
        expr: |
          accel_device_info
          unless on (instance, device) accel_engine_busy_seconds_total
          unless on (instance) accel_probe_up == 0
        for: 30m
        labels:
          severity: info
