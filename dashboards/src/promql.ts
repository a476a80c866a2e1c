// Pieces of PromQL that the dashboards share. They use no recording rule, so a dashboard works
// before the rules are loaded, and on older data.

import { readFileSync } from "node:fs";

export const NODE = 'instance=~"$node"';
export const DEVICE = `${NODE}, device=~"$device"`;

// The generator runs in dashboards/src.
const OTHER_ENGINES = [
  ...readFileSync("../../metrics/non_model_engines.inc", "utf8").matchAll(/"(\w+)"/g),
]
  .map((match) => match[1])
  .join("|");
export const RUNS_MODELS = `engine!~"${OTHER_ENGINES}"`;
export const RUNS_NO_MODEL = `engine=~"${OTHER_ENGINES}"`;

export const rate = (metric: string, filter: string) =>
  `rate(accel_${metric}_total{${filter}}[$__rate_interval])`;

export const sum = (labels: string, expr: string) => `sum by (${labels}) (${expr})`;
export const max = (labels: string, expr: string) => `max by (${labels}) (${expr})`;
export const avg = (labels: string, expr: string) => `avg by (${labels}) (${expr})`;

/** Adds the label `note`, which marks a figure's basis in legends. A measured figure has no note. */
function withNote(expr: string, keys: string, info: string, notes: Record<string, string>): string {
  const table = Object.entries(notes).reduce(
    (inner, [basis, note]) => `label_replace(${inner}, "note", "${note}", "basis", "${basis}")`,
    info,
  );
  // The basis can change, and then both series of the info metric are current for a while.
  const onePerKey = `topk by (${keys}) (1, ${table})`;
  return `${expr} * on (${keys}) group_left (note) ${onePerKey}`;
}

/** Returns the busy share of each engine class, or of each core if `core` is true. */
export function engineBusy(filter: string, core = false): string {
  const keys = `instance, device, engine${core ? ", core" : ""}`;
  const all = withNote(
    avg(keys, rate("engine_busy_seconds", filter)),
    keys,
    `accel_engine_info{${filter}}`,
    {
      sampled: "(sampled)",
      clients: "(sum of processes)",
    },
  );
  const incomplete = `on (instance, device) accel_device_busy_incomplete{${filter}}`;
  const marked = `label_replace(${all} and ${incomplete}, "note", "(at least)", "", "")`;
  return `${marked} or (${all} unless ${incomplete})`;
}

/** Selects the devices whose busy time leaves out a kind of work that a process may be doing. */
export const missesWork = (filter: string) =>
  `(accel_device_busy_incomplete{${filter}} and on (instance, device) ` +
  `accel_process_busy_unknown{${filter}, reason=~"late|uncounted"})`;

/** Returns the busy share of each device's busiest engine class, unless that may be far too low. */
export const deviceBusy = (filter: string) =>
  `(${max("instance, device", avg("instance, device, engine", rate("engine_busy_seconds", filter)))}` +
  ` unless on (instance, device) ${missesWork(filter)})`;

export function memoryUsed(filter: string): string {
  const keys = "instance, device, location";
  const used = sum(keys, `accel_memory_used_bytes{${filter}}`);
  return withNote(used, keys, `accel_memory_info{${filter}}`, { clients: "(estimate)" });
}

/** Returns watts from the energy counter, which misses no burst, unless it is stalled or missing. */
export function power(filter: string): string {
  const stalled = `accel_energy_age_seconds{${filter}} > 60`;
  const counted = `${rate("energy_joules", filter)} unless ${stalled}`;
  return sum("instance, device", `(${counted}) or accel_power_watts{${filter}}`);
}

/** Adds the label `workload` as the rules do: the pod, or else the container, or else the process. */
export const withWorkload = (expr: string) =>
  ["process", "container", "pod"].reduce(
    (inner, label) => `label_replace(${inner}, "workload", "$1", "${label}", "(.+)")`,
    expr,
  );

export const byWorkload = (labels: string, expr: string) =>
  sum(`instance, namespace, workload${labels && ", "}${labels}`, withWorkload(expr));

export const hostCpu = (filter: string) =>
  `${sum("instance", rate("host_cpu_seconds", `${filter}, mode!~"idle|iowait"`))} / ` +
  max("instance", `accel_host_cpus{${filter}}`);
