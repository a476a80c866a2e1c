// The tables of processes, and of their memory and models.
"use strict";

/**
 * Returns the load of the busiest engine class, averaged over the cores used.
 * @param {Process} process
 * @param {DeviceUse} use
 * @param {Snapshot} snapshot
 */
function useFigure(process, use, snapshot) {
  // Where the driver samples one process at a time, the shares of a shared device are statistical.
  const sampled = snapshot.devices.some((one) => one.device === use.device && one.sampling_seconds);
  const isRival = (/** @type {DeviceUse} */ other) => other !== use && other.device === use.device && other.attached;
  const mark = sampled && snapshot.processes.some((one) => one.devices.some(isRival)) ? "~" : "";
  const inDoubt = process.busy_unknown?.[use.device] !== undefined;
  let best = inDoubt ? { ratio: 0.0001, text: "unknown" } : { ratio: -1, text: use.attached ? UNKNOWN : "closed" };
  if (!use.attached) return best;
  for (const name of new Set(use.engines.map((engine) => engine.engine))) {
    const ratios = use.engines.filter((engine) => engine.engine === name).map((engine) => engine.busy_ratio);
    const ratio = (sum(ratios) ?? -Infinity) / ratios.length;
    const text = ratio < 0.0001 ? "idle" : `${name} ${inDoubt ? "≥" : mark}${percent(ratio)}`;
    if (ratio > best.ratio) best = { ratio, text };
  }
  return best;
}

/**
 * @param {Process} process
 * @param {Snapshot} snapshot
 * @returns {[text: string, order: string | number][]}
 */
function processCells(process, snapshot) {
  const [load] = process.devices.map((use) => useFigure(process, use, snapshot)).sort((a, b) => b.ratio - a.ratio);
  const held = sum(
    process.devices.flatMap((use) => {
      const device = snapshot.devices.find((one) => one.device === use.device);
      const location = device && mainMemory(device)?.location;
      return use.memory.filter((region) => region.location === location).map((region) => region.bytes);
    }),
  );
  const pod = process.pod ? `${process.namespace}/${process.pod}` : (process.container ?? "");
  const devices = process.devices.map((use) => use.device).join(", ") || (process.busy_unknown ? "unknown" : "none");
  const members = snapshot.processes.filter((other) => process.members.includes(other.pid ?? -1));
  const details = [
    process.tag && `tag ${process.tag}`,
    members.length > 0 && `the whole app, with ${members.map(nameOf).join(", ")}`,
    ...runPhrases(process),
  ];
  return [
    [nameOf(process), nameOf(process)],
    [devices, devices],
    [load?.text ?? UNKNOWN, load?.ratio ?? -1],
    [bytes(held), held ?? -1],
    [percent(process.cpu_ratio), process.cpu_ratio ?? -1],
    [pod, pod],
    [String(process.pid ?? UNKNOWN), process.pid ?? -1],
    [process.user ?? "", process.user ?? ""],
    [details.filter(Boolean).join(" · "), 0],
  ];
}

/**
 * Reuses the row elements, so that an update does not break a click or a selection.
 * @param {HTMLTableElement} table
 * @param {string[][]} rows
 */
function fillTable(table, rows) {
  const [body] = table.tBodies;
  while (body.rows.length > rows.length) body.deleteRow(-1);
  rows.forEach((texts, number) => {
    const row = body.rows[number] ?? body.insertRow();
    texts.forEach((text, column) => {
      const cell = row.cells[column] ?? row.insertCell();
      cell.className = table.rows[0].cells[column].className;
      if (cell.textContent !== text) cell.textContent = cell.title = text;
    });
  });
}

class ProcessTable {
  static COLUMNS = [
    ["Process", ""],
    ["Device", ""],
    ["Load", "number"],
    ["Memory", "number"],
    ["CPU", "number"],
    ["Pod", ""],
    ["PID", "number wide-only"],
    ["User", "wide-only"],
    ["", ""],
  ];

  #table = findElement("#processes", HTMLTableElement);
  #filter = findElement("#filter", HTMLInputElement);
  #sorted = 2;
  #descending = true;
  /** @type {Process[]} */
  #shown = [];

  /**
   * @param {() => void} redraw
   * @param {(application: string) => void} choose
   */
  constructor(redraw, choose) {
    ProcessTable.COLUMNS.forEach(([title, className], column) => {
      const button = makeElement("button", "", title);
      button.addEventListener("click", () => {
        this.#descending = column === this.#sorted ? !this.#descending : className === "number";
        this.#sorted = column;
        redraw();
      });
      this.#table.rows[0].append(makeElement("th", className, title ? button : ""));
    });
    this.#filter.addEventListener("input", redraw);
    this.#table.tBodies[0].addEventListener("click", ({ target }) => {
      const row = target instanceof Element ? target.closest("tr") : null;
      if (row) choose(keyOf(this.#shown[row.sectionRowIndex]));
    });
  }

  /**
   * @param {Process[]} processes
   * @param {Snapshot} snapshot
   */
  update(processes, snapshot) {
    const wanted = this.#filter.value.toLowerCase();
    const rows = processes
      .map((process) => ({ process, cells: processCells(process, snapshot) }))
      .filter(({ cells }) => cells.some(([text]) => text.toLowerCase().includes(wanted)))
      .sort((first, second) => {
        const [a, b] = [first, second].map(({ cells }) => cells[this.#sorted][1]);
        return (a < b ? -1 : Number(a > b)) * (this.#descending ? -1 : 1);
      });
    this.#shown = rows.map(({ process }) => process);
    [...this.#table.rows[0].cells].forEach((cell, column) => {
      cell.ariaSort = column !== this.#sorted ? null : this.#descending ? "descending" : "ascending";
    });
    fillTable(this.#table, rows.map(({ cells }) => cells.map(([text]) => text)));
  }
}

/** @param {Process[]} processes */
function updateModels(processes) {
  const models = processes.flatMap((process) => process.models);
  /** @type {Map<string, number>} */
  const categories = new Map();
  for (const part of processes.flatMap((process) => process.memory_categories)) {
    const name = `${part.location === "device" ? "device" : "host"} ${part.category}`;
    categories.set(name, (categories.get(name) ?? 0) + part.bytes);
  }
  findElement("#memory", HTMLElement).hidden = models.length + categories.size === 0;
  if (!findElement("#memory details", HTMLDetailsElement).open) return;
  const phrases = [...categories].map(([name, count]) => `${name} ${bytes(count)}`);
  findElement("#categories", HTMLElement).textContent = phrases.sort().join(" · ");
  const rows = models.map((model) => [
    ...[model.name, model.device, model.core, model.id].map((value) => String(value ?? UNKNOWN)),
    bytes(model.device_bytes),
    bytes(model.system_bytes),
  ]);
  fillTable(findElement("#models", HTMLTableElement), rows);
}
