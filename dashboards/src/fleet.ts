import * as units from "@grafana/grafana-foundation-sdk/units";
import { dashboard, dashed, graph, stat, table, variable } from "./panels";
import {
  DEVICE,
  NODE,
  RUNS_MODELS,
  byWorkload,
  deviceBusy,
  missesWork,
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
const unknown = `unless on (${KEYS}) (accel_engine_busy_seconds_total unless on (${KEYS}) ${missesWork(DEVICE)})`;
const awake = `${max(KEYS, rate("awake_seconds", DEVICE))} ${unknown}`;
const withModel = (expr: string) =>
  `(${expr}) * on (${KEYS}) group_left (model) topk by (${KEYS}) (1, ${devices})`;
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
          "The mean load of the devices that report busy time. A device's load is that of its busiest engine class.",
          `avg(${busy})`,
        ),
        stat(
          "No busy figure",
          units.NoUnit,
          "Devices whose load cannot be read, or whose driver does not count the work that is running. The mean leaves these devices out. `accelstat doctor` says why.",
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
          "Probes that are stuck or cannot read any of their sources. Their devices' figures are missing here.",
          `sum(1 - accel_probe_up{${NODE}})`,
        ),
      ],
      [
        table(
          "Devices",
          "A dash means that the figure cannot be read. Awake time is an upper bound on busy time, and is shown only if busy time is unknown. Estimated memory is the sum over processes, which counts a shared buffer once for each process.",
          `${KEYS}, model`,
          [
            ["Busy", units.PercentUnit, withModel(busy)],
            ["Awake", units.PercentUnit, withModel(awake)],
            ["Memory", units.BytesIEC, withModel(memory('basis!="clients"'))],
            ["Memory (estimate)", units.BytesIEC, withModel(memory('basis="clients"'))],
            ["Power", units.Watt, withModel(power(DEVICE))],
            [
              "Temperature",
              units.Celsius,
              withModel(max(KEYS, `accel_temperature_celsius{${DEVICE}}`)),
            ],
            ["Holders", units.NoUnit, withModel(sum(KEYS, `accel_process_attached{${DEVICE}}`))],
            ["", units.NoUnit, sum(`${KEYS}, model`, devices)],
          ],
        ),
      ],
      [
        table(
          "Alerts",
          "Alerts that are firing. This panel needs accelstat's rules in the data source. docs/alerts.md says what to do about each alert.",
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
          "The 20 busiest devices at each moment. A device's load is that of its busiest engine class, including video. The Node dashboard shows the source of each figure.",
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
          "The number of cores or devices that the ten busiest workloads keep busy. Only engines that run models are counted.",
          {
            "{{instance}} {{workload}}": `topk(10, ${byWorkload("", rate("process_busy_seconds", `${DEVICE}, ${RUNS_MODELS}`))})`,
          },
        ),
        graph(
          "Host CPU",
          units.PercentUnit,
          "The busy share of all CPUs on the 20 busiest nodes. If CPU load rises while an accelerator's load falls, a model has fallen back to the CPU.",
          { "{{instance}}": `topk(20, ${hostCpu(NODE)})` },
        ),
      ],
    ],
    Resources: [
      [
        graph(
          "Memory used",
          units.BytesIEC,
          "Device or system memory that accelerators use. The 20 largest figures are shown.",
          { "{{instance}} {{device}} {{location}} {{note}}": `topk(20, ${memoryUsed(DEVICE)})` },
        ),
        graph(
          "Power by node",
          units.Watt,
          "The total power of each node's accelerators, for the 20 nodes that draw the most. Neuron reports no watts.",
          { "{{instance}}": `topk(20, ${sum("instance", power(DEVICE))})` },
        ),
        graph(
          "Temperature",
          units.Celsius,
          "The hottest sensor of each of the 20 hottest devices.",
          {
            "{{instance}} {{device}}": `topk(20, ${max(KEYS, `accel_temperature_celsius{${DEVICE}}`)})`,
          },
        ),
      ],
    ],
  },
);
