import * as units from "@grafana/grafana-foundation-sdk/units";
import { dashboard, graph, stat, variable } from "./panels";
import { NODE, byWorkload, engineBusy, max, memoryUsed, withWorkload, rate, sum } from "./promql";

const DEVICE = `${NODE}, device=~"$device", device=~"neuron.+"`;
const HBM = `${DEVICE}, location="device"`;
const cores = rate("engine_busy_seconds", DEVICE);

// Keeps the processes that hold a selected device. neuron-monitor counts runs per process only.
const onDevices = (expr: string) =>
  `${expr} and on (instance, namespace, pod, container, process, tag) max_over_time(accel_process_attached{${DEVICE}}[$__rate_interval])`;
const runs = (filter: string) => onDevices(rate("executions", `${NODE}, ${filter}`));
const latency = (scope: string) =>
  max(
    "instance, namespace, workload, percentile",
    withWorkload(
      onDevices(
        `accel_execution_latency_percentile_seconds{${NODE}, scope="${scope}", percentile=~"p50|p99"}`,
      ),
    ),
  );

export default dashboard(
  "neuron",
  "Neuron",
  "AWS Inferentia and Trainium: cores, memory, latency and errors.",
  [
    variable("node", "instance", 'accel_device_info{driver="neuron"}'),
    variable("device", "device", `accel_device_info{${NODE}, driver="neuron"}`),
  ],
  {
    Now: [
      [
        stat(
          "NeuronCores",
          units.NoUnit,
          "Logical cores that report busy time.",
          `count(accel_engine_info{${DEVICE}})`,
        ),
        stat(
          "Mean busy",
          units.PercentUnit,
          "The mean load of the cores that report busy time.",
          `avg(${cores})`,
        ),
        stat(
          "Device memory used",
          units.BytesIEC,
          "The sum over the selected devices.",
          `sum(accel_memory_used_bytes{${HBM}})`,
        ),
        stat(
          "Completed runs",
          units.OpsPerSecond,
          "Runs of a model that ended without an error. This panel needs neuron-monitor.",
          `sum(${runs('result="completed"')})`,
        ),
      ],
    ],
    Cores: [
      [
        graph(
          "Busy by core",
          units.PercentUnit,
          "Cores have their node-wide logical numbers, as in NEURON_RT_VISIBLE_CORES. A figure marked as sampled is integrated from neuron-monitor's load figure.",
          { "{{instance}} core {{core}} {{note}}": engineBusy(DEVICE, true) },
        ),
        graph(
          "Cores busy by workload",
          units.Short,
          "The number of NeuronCores that each workload keeps busy. This panel needs neuron-monitor.",
          { "{{instance}} {{workload}}": byWorkload("", rate("process_busy_seconds", DEVICE)) },
        ),
      ],
      [
        graph(
          "Operations",
          units.FlopsPerSecond,
          "Effective floating-point operations, as neuron-monitor reports them.",
          { "{{instance}} {{device}}": sum("instance, device", rate("engine_flops", DEVICE)) },
        ),
        graph(
          "Power as a share of the maximum",
          units.PercentUnit,
          "The driver reports power as a share of the device's maximum, not in watts. Power is not a measure of load.",
          { "{{instance}} {{device}}": `accel_power_ratio{${DEVICE}}` },
        ),
        graph(
          "Models loaded",
          units.NoUnit,
          "Models that each workload has on the selected devices.",
          { "{{instance}} {{workload}}": byWorkload("", `accel_models_loaded{${DEVICE}}`) },
        ),
      ],
    ],
    Memory: [
      [
        graph(
          "Device memory as a share of the total",
          units.PercentUnit,
          "The share of each device's memory that is in use.",
          {
            "{{instance}} {{device}} {{note}}": `${memoryUsed(HBM)} / on (instance, device) group_left () ${max("instance, device", `accel_memory_total_bytes{${HBM}}`)}`,
          },
        ),
        graph(
          "Memory by workload",
          units.BytesIEC,
          "The device memory and system memory that each workload's runtime holds.",
          {
            "{{instance}} {{workload}} {{location}}": byWorkload(
              "location",
              `accel_process_memory_bytes{${DEVICE}}`,
            ),
          },
        ),
        graph(
          "Memory by category",
          units.BytesIEC,
          "Memory by purpose, summed over workloads. Constants are a model's weights.",
          {
            "{{location}} {{category}}": sum(
              "location, category",
              onDevices(`accel_process_memory_category_bytes{${NODE}}`),
            ),
          },
        ),
      ],
    ],
    Runs: [
      [
        graph(
          "Runs by workload",
          units.OpsPerSecond,
          "Runs of a model that ended without an error.",
          { "{{instance}} {{workload}}": byWorkload("", runs('result="completed"')) },
        ),
        graph(
          "Total latency",
          units.Seconds,
          "The duration of a run as the runtime measures it, over neuron-monitor's last period. Percentiles cannot be added, so each workload shows its slowest process.",
          { "{{instance}} {{workload}} {{percentile}}": latency("total") },
        ),
        graph(
          "Device latency",
          units.Seconds,
          "The part of a run that is spent on the device. Each workload shows its slowest process.",
          { "{{instance}} {{workload}} {{percentile}}": latency("device") },
        ),
      ],
    ],
    Errors: [
      [
        graph(
          "Failed runs",
          units.OpsPerSecond,
          "Runs that did not complete cleanly, by result, and the runtime's errors, by type.",
          {
            "{{result}}": sum("result", runs('result!="completed"')),
            "{{error_type}} error": sum("error_type", onDevices(rate("execution_errors", NODE))),
          },
        ),
        graph(
          "ECC errors",
          units.NoUnit,
          "Totals since the driver was loaded. An increase in uncorrected errors means that results may be wrong.",
          {
            "{{instance}} {{error_type}}": sum(
              "instance, error_type",
              `accel_hardware_errors_total{${DEVICE}}`,
            ),
          },
        ),
        graph(
          "Unhealthy devices",
          units.NoUnit,
          "Devices with a part that the driver reports as unhealthy. Older drivers do not report health.",
          { "{{instance}} {{reason}}": sum("instance, reason", `accel_unhealthy{${DEVICE}}`) },
        ),
      ],
    ],
  },
);
