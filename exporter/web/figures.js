// The figures and names that the live page derives from a snapshot.
"use strict";

// A load below this is idle.
const LEAST_LOAD = 0.0001;

// These are the GPU engine classes that run models, and the host's total. A chart lists them first, in reverse order.
const MAIN_PARTS = ["render", "gfx", "compute", "gpu", "total"];

/** @param {(number | undefined)[]} values Returns undefined if the list is empty or any value is unknown. */
function sum(values) {
  if (values.length === 0 || values.includes(undefined)) return undefined;
  return values.reduce((/** @type {number} */ total, value) => total + (value ?? 0), 0);
}

/** @param {Process} process */
function nameOf(process) {
  return [process.process, process.script].filter(Boolean).join(" ") || UNKNOWN;
}

/** @param {Process} process Returns a name that tells the process from others of the same name. */
function fullNameOf(process) {
  const place = process.pod ?? process.tag ?? (process.pid && `PID ${process.pid}`);
  return place ? `${nameOf(process)} (${place})` : nameOf(process);
}

/** @param {Process} process Must match ApplicationKey() in exporter/views/loads.h. */
function keyOf(process) {
  return `${process.pid ?? 0}:${process.application ?? ""}:${process.process ?? ""}`;
}

/** @param {Device} device Must match MainMemory() in exporter/views/summary.h. */
function mainMemory(device) {
  if (device.unified_memory) return [...device.memory].sort((a, b) => (b.used_bytes ?? 0) - (a.used_bytes ?? 0)).at(0);
  return device.memory.find((memory) => memory.total_bytes || memory.used_bytes) ?? device.memory.at(0);
}

/** @param {Device} device */
function loadFigure(device) {
  if (device.utilization_ratio !== undefined) {
    const atLeast = device.utilization_basis === "clients" && device.clients_incomplete;
    return (atLeast ? "≥" : "") + percent(device.utilization_ratio);
  }
  const awake = device.awake.flatMap((part) => part.ratio ?? []);
  return awake.length > 0 ? `awake ${percent(Math.max(...awake))}` : "load unknown";
}

/**
 * @param {Process} process
 * @param {string} device
 */
function findUse(process, device) {
  return process.devices.find((use) => use.device === device);
}

/**
 * Returns the prefix of a process's load: ≥ if some of its work may be uncounted, or ~ for an estimate.
 * @param {Process} process
 * @param {string} device
 * @param {Snapshot} snapshot
 */
function ownLoadMark(process, device, snapshot) {
  if (process.busy_unknown?.[device] !== undefined) return "≥";
  // Where the driver samples one process at a time, the shares of a shared device are statistical.
  const sampled = snapshot.devices.some((one) => one.device === device && one.sampling_seconds);
  return sampled && snapshot.processes.some((other) => other !== process && findUse(other, device)?.attached) ? "~" : "";
}

/**
 * Returns a process's load on its busiest engine class, averaged over the cores used.
 * @param {Process} process
 * @param {string} device
 * @param {Snapshot} snapshot
 */
function ownLoadFigure(process, device, snapshot) {
  const use = findUse(process, device);
  const mark = ownLoadMark(process, device, snapshot);
  let best = { known: false, ratio: -1, text: use?.attached === false ? "closed" : UNKNOWN };
  if (mark === "≥") best = { known: false, ratio: LEAST_LOAD, text: "unknown" };
  if (!use?.attached) return best;
  for (const name of new Set(use.engines.map((engine) => engine.engine))) {
    const ratios = use.engines.filter((engine) => engine.engine === name).map((engine) => engine.busy_ratio);
    const ratio = (sum(ratios) ?? -Infinity) / ratios.length;
    const text = ratio < LEAST_LOAD ? "idle" : `${inWords(name)} ${mark}${percent(ratio)}`;
    if (ratio > best.ratio) best = { known: true, ratio, text };
  }
  return best;
}

/**
 * Returns the processes that hold the device, the busiest first. Each has its figure, and a `rank` to sort by.
 * @param {Device} device
 * @param {Snapshot} snapshot
 */
function rankHolders(device, snapshot) {
  const holders = snapshot.processes
    .filter((process) => findUse(process, device.device)?.attached)
    .map((process) => ({ process, ...ownLoadFigure(process, device.device, snapshot) }));
  // A device's load is that of its busiest engine class, so work on a video engine explains none of a model's load.
  const [busiest] = [...device.engines].sort((a, b) => (b.busy_ratio ?? 0) - (a.busy_ratio ?? 0));
  const cores = device.engines.filter(({ engine }) => engine === busiest.engine).length || 1;
  const uses = holders.flatMap(({ process }) => findUse(process, device.device)?.engines ?? []);
  const explaining = MAIN_PARTS.includes(busiest?.engine) ? MAIN_PARTS : [busiest?.engine];
  const explained = sum(uses.filter(({ engine }) => !busiest || explaining.includes(engine)).map((use) => use.busy_ratio ?? 0)) ?? 0;
  const unexplained = Math.max((device.utilization_ratio ?? 0) - explained / cores, LEAST_LOAD);
  return holders
    .map((holder) => {
      // A process whose load may leave out work may be doing all the work that is left unexplained.
      const exact = holder.known && holder.process.busy_unknown?.[device.device] === undefined;
      return { ...holder, rank: Math.max(holder.ratio, 0) + (exact ? 0 : unexplained) };
    })
    .sort((a, b) => b.rank - a.rank);
}

/**
 * Returns the other processes of an app, if the system attributes their work to this process.
 * @param {Process} process
 * @param {Snapshot} snapshot
 */
function findMembers(process, snapshot) {
  return snapshot.processes.filter((other) => process.members.includes(other.pid ?? -1));
}

/** @param {Process} process */
function runPhrases({ executions, latencies }) {
  const rate = sum(Object.values(executions).map((counter) => counter.per_second));
  const phrases = rate === undefined ? [] : [inUnit(" runs/s", 1, rate < 10 ? 1 : 0)(rate)];
  if (executions.failed?.total) phrases.push(`${executions.failed.total} failed`);
  const scope = latencies.some((latency) => latency.scope === "total") ? "total" : "device";
  for (const { scope: own, percentile, seconds } of latencies) {
    if (own === scope && (percentile === "p50" || percentile === "p99")) {
      phrases.push(`${percentile} ${inUnit(" ms", 1e-3, 1)(seconds)}`);
    }
  }
  return phrases;
}
