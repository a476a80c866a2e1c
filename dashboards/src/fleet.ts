import * as units from "@grafana/grafana-foundation-sdk/units";
import { dashboard, dashed, graph, stat, table, variable } from "./panels";
import {
  DEVICE,
  NODE,
  RUNS_MODELS,
  byWorkload,
  deviceBusy,
  hostCpu,
  max,
  memoryUsed,
  power,
  rate,
  sum,
} from "./promql";

const KEYS = "instance, device";
const devices = `accel_device_info{${DEVICE}}`;
const busy = deviceBusy(DEVICE);
const unknown = `unless on (${KEYS}) accel_engine_busy_seconds_total`;
const awake = `${max(KEYS, rate("awake_seconds", DEVICE))} ${unknown}`;
const described = (of: string) =>
  `(${of}) * on (${KEYS}) group_left (model) topk by (${KEYS}) (1, ${devices})`;
const memory = (basis: string) =>
  sum(KEYS, `accel_memory_used_bytes{${DEVICE}} and ignoring (basis) accel_memory_info{${basis}}`);

export default dashboard(
  "fleet",
  "Fleet",
  "Every accelerator: load, power, memory and health.",
  [
    variable("node", "instance", "accel_build_info"),
    variable("device", "device", `accel_device_info{${NODE}}`),
  ],
  {
    Now: [
      [
        stat(
          "Nodes",
          units.NoUnit,
          "Nodes with an accelerator.",
          `count(count by (instance) (${devices}))`,
        ),
        stat("Accelerators", units.NoUnit, "GPUs and NPUs.", `count(${devices})`),
        stat(
          "Mean busy",
          units.PercentUnit,
          "The mean over the devices that have a busy figure, each by its busiest engine class.",
          `avg(${busy})`,
        ),
        stat(
          "No busy figure",
          units.NoUnit,
          "Devices whose load cannot be read, and which the mean leaves out. `accelstat doctor` says why.",
          `count(${devices} ${unknown}) or 0 * count(${devices})`,
        ),
        stat(
          "Power",
          units.Watt,
          "The sum over the devices that report watts.",
          `sum(${power(DEVICE)})`,
        ),
        stat(
          "Probes down",
          units.NoUnit,
          "Probes that are stuck or can read nothing. Their devices' figures are missing here.",
          `sum(1 - accel_probe_up{${NODE}})`,
        ),
      ],
      [
        table(
          "Devices",
          "A dash is a figure that cannot be read. Awake is given only where busy is unknown, and is an upper bound on it. Estimated memory is the sum over processes, in which a shared buffer counts for each.",
          `${KEYS}, model`,
          [
            ["Busy", units.PercentUnit, described(busy)],
            ["Awake", units.PercentUnit, described(awake)],
            ["Memory", units.BytesIEC, described(memory('basis!="clients"'))],
            ["Memory (estimate)", units.BytesIEC, described(memory('basis="clients"'))],
            ["Power", units.Watt, described(power(DEVICE))],
            [
              "Temperature",
              units.Celsius,
              described(max(KEYS, `accel_temperature_celsius{${DEVICE}}`)),
            ],
            ["Holders", units.NoUnit, described(sum(KEYS, `accel_process_attached{${DEVICE}}`))],
            ["", units.NoUnit, sum(`${KEYS}, model`, devices)],
          ],
        ),
      ],
      [
        table(
          "Alerts",
          "Alerts that are firing. It needs accelstat's rules in this data source. docs/alerts.md says what to do about each.",
          "alertname, severity, instance, device, namespace, workload",
          [
            [
              "",
              units.NoUnit,
              sum(
                "alertname, severity, instance, device, namespace, workload",
                `ALERTS{alertname=~"Accel.+", alertstate="firing", ${NODE}}`,
              ),
            ],
          ],
        ).height(6),
      ],
    ],
    Load: [
      [
        graph(
          "Busy",
          units.PercentUnit,
          "The 20 busiest devices at each moment, each by its busiest engine class, video included. A node's dashboard gives the source of each figure.",
          { "{{instance}} {{device}}": `topk(20, ${busy})` },
        ),
        dashed(
          graph(
            "Awake, where busy is unknown",
            units.PercentUnit,
            "Time powered on. It is only an upper bound on busy time.",
            { "{{instance}} {{device}} awake": `topk(20, ${awake})` },
          ),
        ),
      ],
      [
        graph(
          "Top workloads",
          units.Short,
          "Cores or devices kept busy by the ten largest workloads, on engines that run models.",
          {
            "{{instance}} {{workload}}": `topk(10, ${byWorkload("", rate("process_busy_seconds", `${DEVICE}, ${RUNS_MODELS}`))})`,
          },
        ),
        graph(
          "Host CPU",
          units.PercentUnit,
          "The busy share of all CPUs on the 20 busiest nodes. A rise here as an accelerator's load falls is a fallback.",
          { "{{instance}}": `topk(20, ${hostCpu(NODE)})` },
        ),
      ],
    ],
    Resources: [
      [
        graph(
          "Memory used",
          units.BytesIEC,
          "The 20 largest figures for device or system memory that an accelerator uses.",
          { "{{instance}} {{device}} {{location}} {{note}}": `topk(20, ${memoryUsed(DEVICE)})` },
        ),
        graph(
          "Power by node",
          units.Watt,
          "The accelerators of the 20 nodes that draw most. Neuron reports no watts.",
          { "{{instance}}": `topk(20, ${sum("instance", power(DEVICE))})` },
        ),
        graph("Temperature", units.Celsius, "The 20 hottest devices, each by its hottest sensor.", {
          "{{instance}} {{device}}": `topk(20, ${max(KEYS, `accel_temperature_celsius{${DEVICE}}`)})`,
        }),
      ],
    ],
  },
);
