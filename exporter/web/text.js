// Formatting and DOM helpers. External text reaches the page only as text nodes, never as HTML.
"use strict";

const UNKNOWN = "–";

/** @param {number | null | undefined} ratio */
function percent(ratio) {
  if (ratio == null) return UNKNOWN;
  // Never round a little work down to 0%.
  const little = ratio >= 0.0001 && ratio < 0.0095;
  return `${little ? Math.max(ratio * 100, 0.1).toFixed(1) : Math.round(ratio * 100)}%`;
}

/** @param {number | null | undefined} count */
function bytes(count) {
  if (count == null) return UNKNOWN;
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; count >= 999.5; unit++) count /= 1024;
  return `${count.toFixed(unit > 0 && count < 99.95 ? 1 : 0)} ${units[unit]}`;
}

/**
 * @param {string} unit
 * @param {number} scale
 * @param {number} digits The number of decimals for values below 100.
 * @returns {(value: number | null | undefined) => string}
 */
function inUnit(unit, scale, digits) {
  return (value) =>
    value == null ? UNKNOWN : `${(value / scale).toFixed(value / scale < 99.95 ? digits : 0)}${unit}`;
}

/** @param {(number | undefined)[]} values Returns undefined if the list is empty or any value is unknown. */
function sum(values) {
  if (values.length === 0 || values.includes(undefined)) return undefined;
  return values.reduce((/** @type {number} */ total, value) => total + (value ?? 0), 0);
}

/** @param {Counters} counters */
function sumOfRates(counters) {
  return sum(Object.values(counters).map((counter) => counter.per_second));
}

/** @param {Runs} runs */
function runPhrases(runs) {
  const rate = sumOfRates(runs.executions);
  const phrases = rate === undefined ? [] : [inUnit(" runs/s", 1, rate < 10 ? 1 : 0)(rate)];
  if (runs.executions.failed?.total) phrases.push(`${runs.executions.failed.total} failed`);
  const scope = runs.latencies.some((latency) => latency.scope === "total") ? "total" : "device";
  for (const { scope: own, percentile, seconds } of runs.latencies) {
    if (own === scope && (percentile === "p50" || percentile === "p99")) {
      phrases.push(`${percentile} ${inUnit(" ms", 1e-3, 1)(seconds)}`);
    }
  }
  return phrases;
}

/** @param {Process} process */
function nameOf(process) {
  return [process.process, process.script].filter(Boolean).join(" ") || UNKNOWN;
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

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function makeElement(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @template {Element} Type
 * @param {string} selector
 * @param {new () => Type} type
 */
function findElement(selector, type) {
  const element = document.querySelector(selector);
  if (!(element instanceof type)) throw new Error(`the page has no element ${selector}`);
  return element;
}

/** @param {string} name A custom property from page.css. */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}
