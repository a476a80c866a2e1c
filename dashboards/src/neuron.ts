import * as units from "@grafana/grafana-foundation-sdk/units";
import { dashboard, graph, stat, variable } from "./panels";
import { NODE, byWorkload, engineBusy, max, memoryUsed, named, rate, sum } from "./promql";

const DEVICE = `${NODE}, device=~"$device", device=~"neuron.+"`;
const HBM = `${DEVICE}, location="device"`;
const cores = rate("engine_busy_seconds", DEVICE);

// neuron-monitor counts runs for a process, not for a device.
const held = (of: string) =>
  `${of} and on (instance, namespace, pod, container, process, tag) max_over_time(accel_process_attached{${DEVICE}}[$__rate_interval])`;
const runs = (filter: string) => held(rate("executions", `${NODE}, ${filter}`));
const latency = (scope: string) =>
  max(
    "instance, namespace, workload, percentile",
    named(
      held(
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
          "Logical cores that have a busy figure.",
          `count(accel_engine_info{${DEVICE}})`,
        ),
        stat("Mean busy", units.PercentUnit, "The mean over those cores.", `avg(${cores})`),
        stat(
          "Device memory used",
          units.BytesIEC,
          "The sum over the chosen devices.",
          `sum(accel_memory_used_bytes{${HBM}})`,
        ),
        stat(
          "Completed runs",
          units.OpsPerSecond,
          "Runs of a model that ended without an error. It needs neuron-monitor.",
          `sum(${runs('result="completed"')})`,
        ),
      ],
    ],
    Cores: [
      [
        graph(
          "Busy by core",
          units.PercentUnit,
          "Cores have their node-wide logical numbers, as in NEURON_RT_VISIBLE_CORES. A sampled figure is integrated from neuron-monitor's.",
          { "{{instance}} core {{core}} {{note}}": engineBusy(DEVICE, true) },
        ),
        graph(
          "Cores busy by workload",
          units.Short,
          "NeuronCores kept busy. It needs neuron-monitor.",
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
          "Power, of the most",
          units.PercentUnit,
          "The driver gives a share of the device's greatest power, and no watts. It is not a load.",
          { "{{instance}} {{device}}": `accel_power_ratio{${DEVICE}}` },
        ),
        graph(
          "Models loaded",
          units.NoUnit,
          "Models that each workload has on the chosen devices.",
          { "{{instance}} {{workload}}": byWorkload("", `accel_models_loaded{${DEVICE}}`) },
        ),
      ],
    ],
    Memory: [
      [
        graph(
          "Device memory, of the total",
          units.PercentUnit,
          "The share of each device's memory that is in use.",
          {
            "{{instance}} {{device}} {{note}}": `${memoryUsed(HBM)} / on (instance, device) group_left () ${max("instance, device", `accel_memory_total_bytes{${HBM}}`)}`,
          },
        ),
        graph(
          "Memory by workload",
          units.BytesIEC,
          "What each workload's runtime holds on the devices and in system memory.",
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
          "What the memory is for, summed over workloads. Constants are a model's weights.",
          {
            "{{location}} {{category}}": sum(
              "location, category",
              held(`accel_process_memory_category_bytes{${NODE}}`),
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
          "A run as the runtime sees it, in the monitor's last period. Percentiles cannot be added, so a workload shows its worst process.",
          { "{{instance}} {{workload}} {{percentile}}": latency("total") },
        ),
        graph(
          "Device latency",
          units.Seconds,
          "The part of a run that is spent on the device. A workload shows its worst process.",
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
            "{{error_type}} error": sum("error_type", held(rate("execution_errors", NODE))),
          },
        ),
        graph(
          "ECC errors",
          units.NoUnit,
          "Totals since the driver was loaded. A step in an uncorrected kind means that results may be wrong.",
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
          "Devices with a part that the driver calls unhealthy. Older drivers do not say.",
          { "{{instance}} {{reason}}": sum("instance, reason", `accel_unhealthy{${DEVICE}}`) },
        ),
      ],
    ],
  },
);
