import * as units from "@grafana/grafana-foundation-sdk/units";
import { dashboard, dashed, graph, stat, variable } from "./panels";
import {
  byWorkload,
  deviceBusy,
  engineBusy,
  hostCpu,
  memoryUsed,
  power,
  rate,
  sum,
} from "./promql";

// Match exactly, because Grafana escapes a value for a regex only in a multi-value variable.
const NODE = 'instance="$node"';
const DEVICE = `${NODE}, device=~"$device"`;

const host = (metric: string) => `accel_host_${metric}{${NODE}}`;
const device = (metric: string) => `accel_${metric}{${DEVICE}}`;
const dramUsed = `${host("memory_total_bytes")} - ${host("memory_available_bytes")}`;

export default dashboard(
  "node",
  "Node",
  "One node's accelerators, next to its CPU and DRAM.",
  [
    variable("node", "instance", "accel_build_info", false),
    variable("device", "device", `accel_device_info{${NODE}}`),
  ],
  {
    Now: [
      [
        stat(
          "Busiest accelerator",
          units.PercentUnit,
          "The busy share of the busiest engine class of any selected device.",
          `max(${deviceBusy(DEVICE)})`,
        ),
        stat("CPU", units.PercentUnit, "The busy share of all CPUs.", hostCpu(NODE)),
        stat(
          "DRAM used",
          units.BytesIEC,
          "Total system memory minus available memory. Integrated accelerators use this memory.",
          dramUsed,
        ),
        stat(
          "Accelerator power",
          units.Watt,
          "The sum over the selected devices that report watts.",
          `sum(${power(DEVICE)})`,
        ),
      ],
    ],
    Load: [
      [
        graph(
          "Engines busy",
          units.PercentUnit,
          "The busy share of each engine class. A sampled figure is integrated from the driver's load figure. A sum of processes is marked 'at least' while some processes cannot be read, or their work is not counted.",
          { "{{device}} {{engine}} {{note}}": engineBusy(DEVICE) },
        ),
        graph("CPU by mode", units.PercentUnit, "Shares of all CPUs, without idle time.", {
          "{{mode}}": `${rate("host_cpu_seconds", `${NODE}, mode!="idle"`)} / ignoring (mode) group_left () ${host("cpus")}`,
        }),
      ],
      [
        graph(
          "Accelerator time by workload",
          units.Short,
          "The number of cores or engine classes that each workload keeps busy. Intel's NPU and Arm's Mali driver report no time per process. The ANE attributes time to a whole app. On a shared NVIDIA GPU, the shares are estimated from samples.",
          {
            "{{workload}} {{device}} {{engine}}": `${byWorkload("device, engine", rate("process_busy_seconds", DEVICE))} > 0`,
          },
        ),
        graph(
          "CPUs by workload",
          units.Short,
          "CPUs kept busy by the workloads that hold or have held an accelerator, or are watched.",
          { "{{workload}}": byWorkload("", rate("process_cpu_seconds", NODE)) },
        ),
      ],
      [
        graph(
          "Units in use",
          units.PercentUnit,
          "The share of a GPU's SMs, tensor cores and memory bandwidth that is in use, on NVIDIA GPUs from Hopper on. A GPU counts as busy while even one thread runs.",
          { "{{device}} {{unit}}": device("activity_ratio") },
        ),
        graph(
          "Hardware errors",
          units.Short,
          "The count so far, by type. An xid_application error is caused by a program, and an xid_fatal error by the GPU.",
          { "{{device}} {{error_type}}": device("hardware_errors_total") },
        ),
      ],
      [
        dashed(
          graph(
            "Awake",
            units.PercentUnit,
            "Time powered on. It is only an upper bound on busy time.",
            { "{{device}} {{part}} awake": rate("awake_seconds", DEVICE) },
          ),
        ),
        graph(
          "Runs",
          units.OpsPerSecond,
          "Runs of a model on a MediaTek APU. Runs on Neuron devices are on the Neuron dashboard.",
          { "{{device}} {{result}}": rate("device_executions", DEVICE) },
        ),
        graph(
          "Stalls",
          units.PercentUnit,
          "Time in which some task waited for a resource, on Linux.",
          { "{{resource}}": rate("host_pressure_seconds", NODE) },
        ),
      ],
    ],
    Memory: [
      [
        graph(
          "Accelerator memory",
          units.BytesIEC,
          "An estimate is the sum over processes, which counts a shared buffer once for each process.",
          {
            "{{device}} {{location}} {{note}}": memoryUsed(DEVICE),
            "{{device}} {{location}} total": device("memory_total_bytes"),
          },
        ),
        graph("DRAM", units.BytesIEC, "System memory and swap.", {
          used: dramUsed,
          total: host("memory_total_bytes"),
          "swap used": host("swap_used_bytes"),
        }),
      ],
      [
        graph(
          "DRAM traffic",
          units.BytesPerSecondSI,
          "Traffic to and from system memory, on chips that count it. Memory bandwidth often limits a language model's speed.",
          {
            "whole chip {{direction}}": rate("host_dram_transferred_bytes", NODE),
            "{{device}} {{direction}}": rate("transferred_bytes", DEVICE),
          },
        ),
        graph(
          "DRAM data rate",
          "si:T/s",
          "The rate that the DRAM is clocked at, on MediaTek's chips. This rate is not a measure of traffic.",
          { "data rate": host("dram_transfers_per_second") },
        ),
      ],
    ],
    "Power and heat": [
      [
        graph(
          "Power",
          units.Watt,
          "The package's figure includes its CPU cores and integrated accelerators.",
          {
            "{{device}}": power(DEVICE),
            "{{device}} limit": device("power_limit_watts"),
            "CPU cores": rate("host_cpu_energy_joules", NODE),
            package: rate("host_package_energy_joules", NODE),
            DRAM: rate("host_dram_energy_joules", NODE),
          },
        ),
        graph("Temperature", units.Celsius, "Each sensor of the accelerators and the CPU.", {
          "{{device}} {{sensor}}": device("temperature_celsius"),
          "CPU {{sensor}}": host("temperature_celsius"),
        }),
        graph("Fans", units.RevolutionsPerMinute, "The fans of the cards.", {
          "{{device}} {{sensor}}": device("fan_rpm"),
        }),
      ],
      [
        graph(
          "Clocks",
          units.Hertz,
          "Current frequencies. A high clock is not a measure of load.",
          {
            "{{device}} {{clock}}": device("frequency_hertz"),
            "CPUs {{cpu_cluster}}": host("cpu_frequency_hertz"),
          },
        ),
        graph(
          "Throttled",
          units.PercentUnit,
          "The share of scrapes at which a clock was throttled, by reason. pl1, pl2, pl4 and power_cap are power limits, which a full load reaches by design.",
          {
            "{{device}} {{reason}}": `avg_over_time(${device("throttled")}[$__rate_interval]) > 0`,
          },
        ).noValue("None reported"),
      ],
    ],
    accelstat: [
      [
        graph(
          "Probes up",
          units.NoUnit,
          "0 while a probe is stuck or cannot read any of its sources.",
          {
            "{{probe}}": `accel_probe_up{${NODE}}`,
          },
        ),
        graph("Probe read time", units.Seconds, "How long each probe's last read took.", {
          "{{probe}}": `accel_probe_duration_seconds{${NODE}}`,
        }),
        graph(
          "Unreadable processes",
          units.NoUnit,
          "Processes whose use of devices cannot be read, usually because accelstat lacks privileges.",
          { processes: sum("instance", `accel_processes_unreadable{${NODE}}`) },
        ),
      ],
    ],
  },
);
