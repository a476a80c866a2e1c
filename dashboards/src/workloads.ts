import * as units from "@grafana/grafana-foundation-sdk/units";
import { dashboard, graph, stat, table, variable } from "./panels";
import {
  NODE,
  RUNS_MODELS,
  RUNS_NO_MODEL,
  avg,
  byWorkload,
  max,
  withWorkload,
  rate,
  sum,
} from "./promql";

const POD = 'namespace=~"$namespace", pod=~"$pod"';
const PROCESS = `${NODE}, ${POD}, process=~"$process"`;
const PROCESS_ON_DEVICE = `${PROCESS}, device=~"$device"`;
const ROW = "instance, namespace, pod, container, process";
const inDoubt = `accel_process_busy_unknown{${PROCESS_ON_DEVICE}}`;
const counted = rate("process_busy_seconds", `${PROCESS_ON_DEVICE}, ${RUNS_MODELS}`);
// A count of 0 is not drawn while it may leave out work.
const models = `(${counted} > 0 or (${counted} unless ignoring (engine, core, reason) ${inDoubt}))`;
const others = rate("process_busy_seconds", `${PROCESS_ON_DEVICE}, ${RUNS_NO_MODEL}`);
const cpus = rate("process_cpu_seconds", PROCESS);
const memory = `accel_process_memory_bytes{${PROCESS_ON_DEVICE}}`;
const attached = `accel_process_attached{${PROCESS_ON_DEVICE}}`;

// kube-state-metrics also lists the requests of pods that are pending or have ended.
const requested = (resources: string) =>
  sum(
    "node, namespace, pod",
    `kube_pod_container_resource_requests{node=~"$node", ${POD}, resource=~"${resources}"} and on (namespace, pod) kube_pod_status_phase{phase="Running"} == 1`,
  );
const coresOfDevice = max(
  "node",
  'count by (node, device) (accel_engine_info{engine="neuroncore"})',
);
const single = requested(
  "aws_amazon_com_neuroncore|gpu_intel_com_(i915|xe)|npu_intel_com_accel|nvidia_com_gpu",
);
const whole = `${requested("aws_amazon_com_neuron(device)?")} * on (node) group_left () ${coresOfDevice}`;
// The label keeps `or` from dropping one kind of request where a pod has both.
const reserved = sum(
  "namespace, pod",
  `${single} or label_replace(${whole}, "whole", "1", "", "")`,
);
const reservedHours = `sum_over_time((${reserved})[$__range:$__interval]) * $__interval_ms / 3600000`;

// A GPU counts as one core, with the load of its busiest class, so that use cannot exceed the
// reservation. A reservation belongs to a whole pod, so the process and device filters don't apply.
const POD_TIME = `${NODE}, ${POD}, pod!="", ${RUNS_MODELS}`;
const used = (time: string) =>
  sum(
    "namespace, pod",
    max(
      "instance, namespace, pod, device, core",
      sum("instance, namespace, pod, device, core, engine", time),
    ),
  );
const usedHours = `${used(`increase(accel_process_busy_seconds_total{${POD_TIME}}[$__range])`)} / 3600`;

export default dashboard(
  "workloads",
  "Workloads",
  "Which workloads use the accelerators, and which use the CPU instead.",
  [
    variable("node", "instance", "accel_build_info"),
    variable("device", "device", `accel_device_info{${NODE}}`),
    variable("namespace", "namespace", `accel_process_cpu_seconds_total{${NODE}}`),
    variable("pod", "pod", `accel_process_cpu_seconds_total{${NODE}, namespace=~"$namespace"}`),
    variable("process", "process", `accel_process_cpu_seconds_total{${NODE}, ${POD}}`),
  ],
  {
    Now: [
      [
        stat(
          "Workloads",
          units.NoUnit,
          "Pods, containers and process names that hold an accelerator.",
          `count(${byWorkload("", `${attached} == 1`)})`,
        ),
        stat(
          "Cores busy",
          units.Short,
          "The number of NeuronCores or whole engine classes that the workloads keep busy. Video and copy engines are not counted.",
          `sum(${models})`,
        ),
        stat(
          "CPUs busy",
          units.Short,
          "The number of CPUs that the workloads and the watched processes keep busy.",
          `sum(${cpus})`,
        ),
        stat(
          "Memory held (estimate)",
          units.BytesIEC,
          "Accelerator memory. A shared buffer is counted once for each process that holds it.",
          `sum(${memory})`,
        ),
      ],
      [
        table(
          "Processes",
          "Load is the number of cores or engine classes kept busy. A dash means unknown, not idle. 'Time unknown on' counts the devices on which the process may be doing work that its load does not show.",
          ROW,
          [
            ["Devices held", units.NoUnit, sum(ROW, attached)],
            ["Model engines", units.Short, sum(ROW, models)],
            ["Time unknown on", units.NoUnit, sum(ROW, inDoubt)],
            ["Video and copies", units.Short, sum(ROW, others)],
            ["CPUs", units.Short, sum(ROW, cpus)],
            ["Memory", units.BytesIEC, sum(ROW, memory)],
          ],
        ),
      ],
    ],
    "Accelerator or CPU": [
      [
        graph(
          "Model engines by workload",
          units.Short,
          "The number of cores or engine classes that the 20 busiest workloads keep busy. A process's workload is its pod, or else its container, or else its name.",
          { "{{instance}} {{workload}}": `topk(20, ${byWorkload("", models)})` },
        ),
        graph(
          "CPUs by workload",
          units.Short,
          "The 20 workloads that use the most CPU. A workload that rises here while it falls in the panel on the left has fallen back to the CPU.",
          { "{{instance}} {{workload}}": `topk(20, ${byWorkload("", cpus)})` },
        ),
      ],
      [
        graph(
          "Utilisation by workload",
          units.PercentUnit,
          "The load of the busiest engine class that runs models, averaged over the cores and devices that the workload uses. For a pod, the autoscaling rule gives the same figure.",
          {
            "{{instance}} {{workload}}": `topk(20, ${max("instance, namespace, workload", avg("instance, namespace, workload, engine", sum("instance, namespace, workload, device, engine, core", withWorkload(models))))})`,
          },
        ),
        graph(
          "Video and copies by workload",
          units.Short,
          "The load of engines that run no models. Video decoding continues on these engines after a model has fallen back to the CPU.",
          {
            "{{instance}} {{workload}} {{engine}}": `topk(20, ${byWorkload("engine", others)} > 0)`,
          },
        ),
        graph(
          "Memory by workload",
          units.BytesIEC,
          "The 20 workloads that hold the most accelerator memory. A shared buffer is counted once for each process that holds it.",
          {
            "{{instance}} {{workload}} {{location}}": `topk(20, ${byWorkload("location", memory)})`,
          },
        ),
      ],
    ],
    "Reserved and used (Kubernetes)": [
      [
        graph(
          "Cores by namespace",
          units.Short,
          "Reserved cores are the requests of running pods, from kube-state-metrics. A GPU or an NPU, or a share of one, counts as one core.",
          {
            "{{namespace}} reserved": sum("namespace", reserved),
            "{{namespace}} used": sum("namespace", used(rate("process_busy_seconds", POD_TIME))),
          },
        ).height(9),
        table(
          "Core-hours by pod",
          "Totals over the dashboard's time range. Reserved hours come from kube-state-metrics, sampled at the panel's interval. Used hours leave out video and copies, and are unknown for a device that reports no time per process.",
          "namespace, pod",
          [
            ["Reserved", units.Short, reservedHours],
            ["Used", units.Short, usedHours],
            ["Used of reserved", units.PercentUnit, `(${usedHours}) / (${reservedHours})`],
          ],
        ),
      ],
    ],
  },
);
