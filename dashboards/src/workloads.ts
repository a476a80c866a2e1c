import * as units from "@grafana/grafana-foundation-sdk/units";
import { dashboard, graph, stat, table, variable } from "./panels";
import { NODE, RUNS_MODELS, RUNS_NO_MODEL, avg, byWorkload, max, named, rate, sum } from "./promql";

const POD = 'namespace=~"$namespace", pod=~"$pod"';
const WHO = `${NODE}, ${POD}, process=~"$process"`;
const USE = `${WHO}, device=~"$device"`;
const ROW = "instance, namespace, pod, container, process";
const models = rate("process_busy_seconds", `${USE}, ${RUNS_MODELS}`);
const others = rate("process_busy_seconds", `${USE}, ${RUNS_NO_MODEL}`);
const cpus = rate("process_cpu_seconds", WHO);
const memory = `accel_process_memory_bytes{${USE}}`;
const attached = `accel_process_attached{${USE}}`;

// kube-state-metrics goes on listing the requests of pods that wait or have ended.
const requested = (resources: string) =>
  sum(
    "node, namespace, pod",
    `kube_pod_container_resource_requests{node=~"$node", ${POD}, resource=~"${resources}"} and on (namespace, pod) kube_pod_status_phase{phase="Running"} == 1`,
  );
const coresOfDevice = max(
  "node",
  'count by (node, device) (accel_engine_info{engine="neuroncore"})',
);
const single = requested("aws_amazon_com_neuroncore|gpu_intel_com_(i915|xe)|npu_intel_com_accel");
const whole = `${requested("aws_amazon_com_neuron(device)?")} * on (node) group_left () ${coresOfDevice}`;
// The label keeps `or` from dropping one kind of request where a pod has both.
const reserved = sum(
  "namespace, pod",
  `${single} or label_replace(${whole}, "whole", "1", "", "")`,
);
const reservedHours = `sum_over_time((${reserved})[$__range:$__interval]) * $__interval_ms / 3600000`;

// A GPU counts as one core, by its busiest class, so that a pod cannot use more than it has. A
// reservation is a whole pod's, so the process and the device are not filtered.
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
  "Who uses the accelerators, and who uses the CPU in their place.",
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
          "NeuronCores or whole engine classes that they keep busy, without video and copies.",
          `sum(${models})`,
        ),
        stat(
          "CPUs busy",
          units.Short,
          "CPUs that they and the watched processes keep busy.",
          `sum(${cpus})`,
        ),
        stat(
          "Memory held (estimate)",
          units.BytesIEC,
          "Accelerator memory. A buffer that processes share counts for each.",
          `sum(${memory})`,
        ),
      ],
      [
        table(
          "Processes",
          "Times are in cores or engine classes kept busy. A dash is unknown, not idle: Intel's NPU and Arm's Mali driver bill no process, and the ANE bills a whole app.",
          ROW,
          [
            ["Devices held", units.NoUnit, sum(ROW, attached)],
            ["Model engines", units.Short, sum(ROW, models)],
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
          "Cores or engine classes kept busy by the 20 largest workloads. A workload is a pod, else a container, else a process name.",
          { "{{instance}} {{workload}}": `topk(20, ${byWorkload("", models)})` },
        ),
        graph(
          "CPUs by workload",
          units.Short,
          "The 20 largest. A line that rises here as it falls on the left has fallen back to the CPU.",
          { "{{instance}} {{workload}}": `topk(20, ${byWorkload("", cpus)})` },
        ),
      ],
      [
        graph(
          "Utilisation by workload",
          units.PercentUnit,
          "The busiest class that runs models, as a mean over the cores and devices that the workload uses. For a pod it is the figure of the autoscaling rule.",
          {
            "{{instance}} {{workload}}": `topk(20, ${max("instance, namespace, workload", avg("instance, namespace, workload, engine", sum("instance, namespace, workload, device, engine, core", named(models))))})`,
          },
        ),
        graph(
          "Video and copies by workload",
          units.Short,
          "Engines that run no model. Decoding goes on here after a model has fallen back.",
          {
            "{{instance}} {{workload}} {{engine}}": `topk(20, ${byWorkload("engine", others)} > 0)`,
          },
        ),
        graph(
          "Memory by workload",
          units.BytesIEC,
          "The 20 largest. A buffer that processes share counts for each.",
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
          "Over the dashboard's time range. Reserved hours come from kube-state-metrics, sampled at the panel's interval. Used hours leave out video and copies, and are unknown where the device bills no process.",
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
