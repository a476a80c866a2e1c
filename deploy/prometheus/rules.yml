# Recording and alert rules for accelstat. docs/alerts.md says what to do about each alert.
# The rules need a scrape at least once a minute. They identify a node by `instance`, in any job.
groups:
  # Later rules use earlier rules, and Prometheus evaluates rules in order only within one group.
  - name: accelstat-workloads
    rules:
      - record: device:accel_busy:rate5m
        expr: max without (engine) (avg without (core) (rate(accel_engine_busy_seconds_total[5m])))

      # For autoscaling: the pod's load on its busiest engine class that runs models, averaged over
      # the cores and devices that the pod uses.
      - record: pod:accel_utilization:rate2m
        expr: |
          max without (engine) (avg without (device, core) (sum without (container, process, tag, pid) (
            rate(accel_process_busy_seconds_total{pod!="",
              engine!~"video|video_enhance|copy|dec|enc|enc_1|jpeg|vpe|dma|tfu|cache_clean|cpu|av1_dec|jpeg_enc|rga2|rga3"}[2m])
          )))

      # A process's workload is its pod, or else its container, or else its name. So a data loader
      # or a sidecar is counted together with the process that it feeds.
      - record: workload:accel_cpu:rate5m
        expr: |
          sum without (mode, container, process, tag, pid) (
            label_replace(label_replace(label_replace(
              rate(accel_process_cpu_seconds_total{process!="(other)"}[5m]),
              "workload", "$1", "process", "(.+)"),
              "workload", "$1", "container", "(.+)"),
              "workload", "$1", "pod", "(.+)")
          )

      - record: workload:accel_model_busy:rate5m
        expr: |
          sum without (device, engine, core, container, process, tag, pid) (
            label_replace(label_replace(label_replace(
              rate(accel_process_busy_seconds_total{process!="(other)",
                engine!~"video|video_enhance|copy|dec|enc|enc_1|jpeg|vpe|dma|tfu|cache_clean|cpu|av1_dec|jpeg_enc|rga2|rga3"}[5m]),
              "workload", "$1", "process", "(.+)"),
              "workload", "$1", "container", "(.+)"),
              "workload", "$1", "pod", "(.+)")
          )

      - record: workload_device:accel_attached:max5m
        expr: |
          max without (container, process, tag, pid) (
            label_replace(label_replace(label_replace(
              max_over_time(accel_process_attached{process!="(other)"}[5m]),
              "workload", "$1", "process", "(.+)"),
              "workload", "$1", "container", "(.+)"),
              "workload", "$1", "pod", "(.+)")
          )

      # Present if the workload may have done work on the device that its busy time does not show.
      - record: workload_device:accel_busy_unknown:max5m
        expr: |
          max without (reason, container, process, tag, pid) (
            label_replace(label_replace(label_replace(
              max_over_time(accel_process_busy_unknown[5m]),
              "workload", "$1", "process", "(.+)"),
              "workload", "$1", "container", "(.+)"),
              "workload", "$1", "pod", "(.+)")
          )

      # No alert here reads this rule. It is present while a device may be doing work that is
      # attributed to no process. Either an engine is over 1 % busy and over a tenth of that time
      # is unattributed, or the device has no busy figure and is not known to be suspended.
      - record: engine:accel_unbilled:present
        expr: |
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

      # The CPUs that a workload uses while it is known to run no model on an accelerator.
      - record: workload:accel_fallback_cpu:rate5m
        expr: |
          workload:accel_cpu:rate5m > 0.5
          unless
            workload:accel_model_busy:rate5m > 0.01
          unless ignoring (device)
            workload_device:accel_busy_unknown:max5m
          unless on (instance)
            min_over_time(accel_probe_up[5m]) == 0

      - alert: AccelWorkloadOnCPU
        expr: workload:accel_fallback_cpu:rate5m
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A workload has fallen back to the CPU.
          description: >-
            {{ $labels.workload }} on {{ $labels.instance }} keeps {{ $value | printf "%.1f" }} CPUs
            busy and runs no model on an accelerator.

      # Awake time is an upper bound on busy time, so it can prove a device idle.
      - alert: AccelDeviceHeldButIdle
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
        annotations:
          summary: An accelerator is held but idle.
          description: "{{ $labels.device }} on {{ $labels.instance }} is held by a process but is under 1 % busy."

      # The device's total does not reveal an idle pod that shares the device with a busy pod.
      - alert: AccelPodHoldsIdleShare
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
        annotations:
          summary: A pod holds a share of an accelerator and does not use it.
          description: >-
            {{ $labels.namespace }}/{{ $labels.pod }} holds {{ $labels.device }} on
            {{ $labels.instance }}, but only other workloads use the device.

  - name: accelstat-health
    rules:
      # A GPU at full load sits at its power limits by design.
      - alert: AccelThrottled
        expr: avg_over_time(accel_throttled{reason!~"pl1|pl2|pl4|power_cap"}[5m]) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: An accelerator is throttled.
          description: "{{ $labels.device }} on {{ $labels.instance }} is throttled: {{ $labels.reason }}."

      - alert: AccelHostThermalPressure
        expr: accel_host_thermal_pressure >= 2
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A Mac is under heavy thermal pressure.
          description: "The thermal pressure of {{ $labels.instance }} is heavy or worse."

      - alert: AccelMemoryNearlyFull
        expr: |
          accel_memory_used_bytes / accel_memory_total_bytes
          * ignoring (basis) group_left (basis) accel_memory_info > 0.95
          unless on (instance, device, location)
            label_replace(accel_memory_unified == 1, "location", "device", "", "")
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: An accelerator's memory is nearly full.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} of its
            memory in use{{ if eq $labels.basis "clients" }} (estimated){{ end }}.

      - alert: AccelSharedMemoryNearlyFull
        expr: |
          1 - accel_host_memory_available_bytes / accel_host_memory_total_bytes > 0.95
          and on (instance) (
            accel_device_info unless on (instance, device) accel_memory_info{location="device"}
            or accel_memory_unified == 1
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The system memory that an integrated accelerator uses is nearly full.
          description: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its memory in use."

      # Of NVIDIA's XIDs, only those that are known to mean a fault of the GPU are critical.
      - alert: AccelHardwareErrors
        expr: increase(accel_hardware_errors_total{error_type!~".*_corrected|xid_application|xid_other"}[15m]) > 0
        labels:
          severity: critical
        annotations:
          summary: An accelerator had an error that it could not correct.
          description: "{{ $labels.device }} on {{ $labels.instance }} counted {{ $labels.error_type }}."

      - alert: AccelDeviceUnhealthy
        expr: accel_unhealthy == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: A driver reports part of an accelerator as unhealthy.
          description: "{{ $labels.device }} on {{ $labels.instance }} is unhealthy: {{ $labels.reason }}."

      # A driver that is reloaded or resets its device is back well within five minutes.
      - alert: AccelDeviceMissing
        expr: accel_device_present == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: An accelerator has vanished.
          description: "{{ $labels.device }} on {{ $labels.instance }} is no longer listed by its driver."

      # An APU gives only the results of runs. Neuron also counts errors by type.
      - alert: AccelExecutionErrors
        expr: |
          sum without (result, device) (rate(accel_executions_total{result!~"completed|unknown"}[5m])) > 0
          or
            sum without (error_type) (rate(accel_execution_errors_total[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Runs of a model keep failing.
          description: >-
            {{ or $labels.pod $labels.container $labels.process }} on {{ $labels.instance }} has
            {{ $value | printf "%.2g" }} failures a second.

      - alert: AccelProbeDown
        expr: avg_over_time(accel_probe_up[5m]) < 0.5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: A probe is stuck or cannot read any of its sources.
          description: "The {{ $labels.probe }} probe on {{ $labels.instance }} is down."

      # The job name is unknown, so a target counts as accelstat if it has served accel_build_info.
      - alert: AccelExporterDown
        expr: up == 0 and on (job, instance) last_over_time(accel_build_info[1d])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: accelstat is not responding.
          description: "Prometheus cannot scrape accelstat on {{ $labels.instance }}."

      - alert: AccelNoBusyFigure
        expr: |
          accel_device_info
          unless on (instance, device) accel_engine_busy_seconds_total
          unless on (instance) accel_probe_up == 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: An accelerator's load cannot be read.
          description: "{{ $labels.device }} ({{ $labels.model }}) on {{ $labels.instance }} reports no busy time."
