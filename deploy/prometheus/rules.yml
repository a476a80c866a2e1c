# Recording and alert rules for accelstat. docs/alerts.md says what to do about each alert.
# They need a scrape at least once a minute, go by `instance`, and assume no job name.
groups:
  # One group, because Prometheus evaluates its rules in order and the later ones use the earlier.
  - name: accelstat-workloads
    rules:
      - record: device:accel_busy:rate5m
        expr: max without (engine) (avg without (core) (rate(accel_engine_busy_seconds_total[5m])))

      # For autoscaling: the pod's busiest engine class that runs models, as a mean over the cores
      # and devices that it uses.
      - record: pod:accel_utilization:rate2m
        expr: |
          max without (engine) (avg without (device, core) (sum without (container, process, tag, pid) (
            rate(accel_process_busy_seconds_total{pod!="",
              engine!~"video|video_enhance|copy|dec|enc|enc_1|jpeg|vpe|dma|tfu|cache_clean|cpu"}[2m])
          )))

      # A workload is a pod, else a container, else a process name. So a data loader or a sidecar
      # counts with the process that it feeds.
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
                engine!~"video|video_enhance|copy|dec|enc|enc_1|jpeg|vpe|dma|tfu|cache_clean|cpu"}[5m]),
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

      # Exists while a device may be doing work that is billed to no process, and which could
      # therefore be any holder's. Either an engine is over 1 % busy and over a tenth of that is
      # unbilled, or the device has no busy figure and is not known to sleep.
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
      # Each `unless` is a way in which it may be running one:
      #   1. It is billed for it.
      #   2. It holds a device with unbilled work (Intel's NPU, Mali, Neuron without its monitor).
      #   3. A device is at work that bills an app or a service in its place (the ANE, NNAPI), or
      #      whose holders are unknown (the Genio 350's APU).
      #   4. It was never seen with a device, and may be among the processes that cannot be read.
      #   5. A probe is down.
      - record: workload:accel_fallback_cpu:rate5m
        expr: |
          workload:accel_cpu:rate5m > 0.5
          unless
            workload:accel_model_busy:rate5m > 0.01
          unless ignoring (device) (
              workload_device:accel_attached:max5m == 1
            and on (instance, device) engine:accel_unbilled:present{
              engine!~"video|video_enhance|copy|dec|enc|enc_1|jpeg|vpe|dma|tfu|cache_clean|cpu"}
          )
          unless on (instance) (
              (device:accel_busy:rate5m > 0.01 or engine:accel_unbilled:present)
            and on (instance, device) (
                accel_device_info{vendor="apple", kind="npu"}
              or accel_device_info{kind="npu"} and on (instance) accel_host_info{os="Android"}
              or accel_device_info{driver="remoteproc"}
                unless on (instance, device) rate(accel_interrupts_total[5m]) == 0
            )
          )
          unless (
              (workload:accel_cpu:rate5m unless ignoring (device) workload_device:accel_attached:max5m)
            and on (instance) accel_processes_unreadable > 0
          )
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
          unless on (instance, device) (
            accel_engine_info{basis="clients"} and on (instance) accel_processes_unreadable > 0
          )
          unless on (instance) accel_probe_up == 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: An accelerator is held but idle.
          description: "{{ $labels.device }} on {{ $labels.instance }} is held, and under 1 % busy."

      # The device's own figure misses an idle pod beside a busy one.
      - alert: AccelPodHoldsIdleShare
        expr: |
          workload_device:accel_attached:max5m{pod!=""} == 1
          and on (instance, device) device:accel_busy:rate5m >= 0.01
          unless on (instance, namespace, pod)
            sum by (instance, namespace, pod) (rate(accel_process_busy_seconds_total[5m])) > 0.01
          unless on (instance, device) engine:accel_unbilled:present
          unless ignoring (device) workload:accel_fallback_cpu:rate5m
          unless on (instance) accel_probe_up == 0
        for: 1h
        labels:
          severity: info
        annotations:
          summary: A pod holds a share of an accelerator and does not use it.
          description: >-
            {{ $labels.namespace }}/{{ $labels.pod }} holds {{ $labels.device }} on
            {{ $labels.instance }}, where only others work.

  - name: accelstat-health
    rules:
      # A GPU at full load sits at its power limits by design.
      - alert: AccelThrottled
        expr: avg_over_time(accel_throttled{reason!~"pl1|pl2|pl4"}[5m]) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: An accelerator's clock is held down.
          description: "{{ $labels.device }} on {{ $labels.instance }} is throttled: {{ $labels.reason }}."

      - alert: AccelHostThermalPressure
        expr: accel_host_thermal_pressure >= 2
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: A Mac is slowed by heat.
          description: "The thermal pressure of {{ $labels.instance }} is heavy or worse."

      - alert: AccelMemoryNearlyFull
        expr: |
          accel_memory_used_bytes / accel_memory_total_bytes
          * ignoring (basis) group_left (basis) accel_memory_info > 0.95
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: An accelerator's memory is nearly full.
          description: >-
            {{ $labels.device }} on {{ $labels.instance }} has {{ $value | humanizePercentage }} of its
            memory in use{{ if eq $labels.basis "clients" }}, by an estimate{{ end }}.

      - alert: AccelSharedMemoryNearlyFull
        expr: |
          1 - accel_host_memory_available_bytes / accel_host_memory_total_bytes > 0.95
          and on (instance) (
            accel_device_info unless on (instance, device) accel_memory_info{location="device"}
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The system memory that an accelerator works in is nearly full.
          description: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its memory in use."

      - alert: AccelHardwareErrors
        expr: increase(accel_hardware_errors_total{error_type!~".*_corrected"}[15m]) > 0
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
          summary: A driver calls part of an accelerator unhealthy.
          description: "{{ $labels.device }} on {{ $labels.instance }} is unhealthy: {{ $labels.reason }}."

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
          summary: A probe is stuck or can read nothing.
          description: "The {{ $labels.probe }} probe on {{ $labels.instance }} is down."

      # With no job name to go by, a target is accelstat's if it has answered as accelstat.
      - alert: AccelExporterDown
        expr: up == 0 and on (job, instance) last_over_time(accel_build_info[1d])
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: accelstat does not answer.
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
          description: "{{ $labels.device }} ({{ $labels.model }}) on {{ $labels.instance }} has no busy figure."
