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

export const sum = (labels: string, of: string) => `sum by (${labels}) (${of})`;
export const max = (labels: string, of: string) => `max by (${labels}) (${of})`;
export const avg = (labels: string, of: string) => `avg by (${labels}) (${of})`;

/** Adds `note`, which for a legend says how far to trust the figure, and is empty if fully. */
function noted(of: string, keys: string, info: string, notes: Record<string, string>): string {
  const table = Object.entries(notes).reduce(
    (inner, [basis, note]) => `label_replace(${inner}, "note", "${note}", "basis", "${basis}")`,
    info,
  );
  // The basis can change, and then both series of the info metric are current for a while.
  const one = `topk by (${keys}) (1, ${table})`;
  return `${of} * on (${keys}) group_left (note) ${one}`;
}

/** The busy share of each engine class, or with `core` of each core. */
export function engineBusy(filter: string, core = false): string {
  const keys = `instance, device, engine${core ? ", core" : ""}`;
  return noted(
    avg(keys, rate("engine_busy_seconds", filter)),
    keys,
    `accel_engine_info{${filter}}`,
    {
      sampled: "(sampled)",
      clients: "(sum of processes)",
    },
  );
}

/** The busy share of each device's busiest engine class. */
export const deviceBusy = (filter: string) =>
  max("instance, device", avg("instance, device, engine", rate("engine_busy_seconds", filter)));

export function memoryUsed(filter: string): string {
  const keys = "instance, device, location";
  const used = sum(keys, `accel_memory_used_bytes{${filter}}`);
  return noted(used, keys, `accel_memory_info{${filter}}`, { clients: "(estimate)" });
}

/** From the energy counter, which misses no burst, unless that has stalled or is missing. */
export function power(filter: string): string {
  const stalled = `accel_energy_age_seconds{${filter}} > 60`;
  const counted = `${rate("energy_joules", filter)} unless ${stalled}`;
  return sum("instance, device", `(${counted}) or accel_power_watts{${filter}}`);
}

/** Adds `workload`, as the rules do: the pod, else the container, else the process. */
export const named = (of: string) =>
  ["process", "container", "pod"].reduce(
    (inner, label) => `label_replace(${inner}, "workload", "$1", "${label}", "(.+)")`,
    of,
  );

export const byWorkload = (labels: string, of: string) =>
  sum(`instance, namespace, workload${labels && ", "}${labels}`, named(of));

export const hostCpu = (filter: string) =>
  `${sum("instance", rate("host_cpu_seconds", `${filter}, mode!~"idle|iowait"`))} / ` +
  max("instance", `accel_host_cpus{${filter}}`);
