// The card of a device, or of the host: a heading and its charts.
"use strict";

/**
 * @typedef {object} Frame Everything that one redraw needs.
 * @property {Snapshot} snapshot
 * @property {ChartHistory} history
 * @property {string} application The key of the chosen process. Empty for all.
 * @property {Process | undefined} chosen Undefined also if the chosen process has exited.
 * @property {[number, number]} range
 * @property {boolean} stale
 */

/** @type {ChartKind[]} */
const DEVICE_CHARTS = [
  { title: "Load", metrics: ["load", "awake"], format: percent, main: true, top: 1 },
  { title: "Interrupts", metrics: ["interrupts"], format: inUnit("/s", 1, 0) },
  { title: "Memory", metrics: ["memory"], format: bytes, binary: true },
  { title: "Power", metrics: ["power"], format: inUnit(" W", 1, 1) },
  { title: "Clock", metrics: ["clock"], format: inUnit(" MHz", 1e6, 0) },
  { title: "Temperature", metrics: ["temperature"], format: inUnit("°C", 1, 0) },
];

/** @type {ChartKind[]} */
const HOST_CHARTS = [
  { title: "Share of all CPUs", metrics: ["cpu"], format: percent, main: true, top: 1 },
  { title: "DRAM", metrics: ["dram"], format: bytes, binary: true },
  { title: "DRAM traffic", metrics: ["dram_traffic"], format: inUnit(" GB/s", 1e9, 1) },
];

/** @param {Device} device Returns the FLOPS and the share of maximum power, which the server's summary leaves out. */
function furtherDetails(device) {
  const flops = sum(device.engines.map((engine) => engine.flops?.per_second));
  return [
    ...(flops === undefined ? [] : [inUnit(" TFLOPS", 1e12, 1)(flops)]),
    ...(device.power_ratio === undefined ? [] : [`power ${percent(device.power_ratio)} of maximum`]),
  ];
}

/**
 * @param {MissingFigures} missing
 * @param {Device | undefined} device
 * @param {Snapshot} snapshot
 */
function explainMissing({ figures, cause, cure }, device, snapshot) {
  /** @param {string} figure */
  const missingPart = (figure) => {
    if (figure === "load" && device?.utilization_ratio !== undefined) return "a part of the load";
    if (figure === "load per process" && device && rankHolders(device, snapshot).some(({ known }) => known)) return "some processes' load";
    return figure;
  };
  const names = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(figures.map(missingPart));
  return [makeElement("b", "", `No figure for ${names}:`), ` ${cause}. ${cure ?? ""}`];
}

class Panel {
  #load = makeElement("span", "load");
  #about = makeElement("span", "about");
  #button = makeElement("button");
  #users = new TopUsers();
  #alarms = makeElement("p", "alarm");
  #missingLoad = makeElement("ul", "missing");
  #details = makeElement("p", "details");
  #missing = makeElement("ul", "missing");
  #floatRefused = false;
  /** @type {Frame | undefined} */
  #frame;

  /** @param {string} name The device's name, or empty for the host. */
  constructor(name) {
    this.name = name;
    this.charts = (name ? DEVICE_CHARTS : HOST_CHARTS).map((kind) => new Chart(kind));
    this.floating = new FloatingGraph(() => this.#floatContent());
    this.#button.hidden = !name;
    this.#button.title = "Show this graph in a small window that stays on top";
    this.#button.addEventListener("click", () => this.#toggleFloat());
    const title = makeElement("h2", "", name || "CPU and DRAM");
    this.element = makeElement(
      "section",
      "",
      makeElement("div", "heading", title, this.#load, this.#about, this.#button),
      this.#users.element,
      this.#alarms,
      this.#missingLoad,
      this.#details,
      makeElement("div", "charts", ...this.charts.map((chart) => chart.element)),
      this.#missing,
    );
    this.element.dataset.device = name;
  }

  destroy() {
    this.floating.close();
    for (const chart of this.charts) chart.destroy();
    this.element.remove();
  }

  /** @param {Frame} frame */
  update(frame) {
    this.#frame = frame;
    const { snapshot, chosen } = frame;
    const device = this.#device();
    const card = snapshot.summary.cards.find((one) => (one.device ?? "") === this.name);
    this.element.hidden = Boolean(device && chosen && !findUse(chosen, this.name) && !chosen.busy_unknown?.[this.name]);
    this.#users.element.hidden = !device || frame.application !== "";
    if (device) this.#describeLoad(device, frame);
    setText(this.#about, device ? (device.model ?? "") : `${snapshot.host?.cpus ?? UNKNOWN} CPUs`);
    setText(this.#alarms, card?.alarms.join(" · ") ?? "");
    const details = [...(card?.details ?? []), ...(device ? furtherDetails(device) : [])];
    setText(this.#details, frame.application ? "" : details.join(" · "));

    // Why a load is missing stands next to the load. The other reasons stand in place of their charts.
    /** @param {MissingFigures} missing */
    const isLoad = (missing) => missing.figures.includes("load") || missing.figures.includes("load per process");
    /** @param {MissingFigures} missing */
    const explain = (missing) => explainMissing(missing, device, snapshot);
    setItems(this.#missingLoad, card?.missing.filter(isLoad).map(explain) ?? []);
    setItems(this.#missing, card?.missing.filter((missing) => !isLoad(missing)).map(explain) ?? []);

    for (const chart of this.charts) chart.update(this.#chartData(chart.kind.metrics, frame));
    if (this.floating.isOpen) this.floating.draw();
    this.#labelButton();
  }

  #device() {
    return this.#frame?.snapshot.devices.find((device) => device.device === this.name);
  }

  /**
   * Returns the chosen process's values. If it has none, returns those of the device or host, and says so.
   * @param {string[]} metrics
   * @param {Frame} frame
   * @returns {ChartData}
   */
  #chartData(metrics, frame) {
    const { snapshot, history, application, range } = frame;
    const device = this.#device();
    /** @type {Record<string, number | undefined>} */
    const tops = {
      memory: device && mainMemory(device)?.total_bytes,
      power: device?.power_limit_watts,
      dram: snapshot.host?.memory_total_bytes,
    };
    const own = application ? history.select(application, this.name, ...metrics) : [];
    const series = own.length > 0 ? own : history.select("", this.name, ...metrics);
    return {
      times: history.times,
      series: this.element.hidden ? [] : series,
      range,
      top: tops[metrics[0]],
      scope: application && own.length === 0 ? `of the whole ${device ? "device" : "machine"}` : "",
      mark: (one) => this.#markOf(one, frame),
    };
  }

  /**
   * @param {Series} series
   * @param {Frame} frame
   */
  #markOf({ application, metric, part }, { snapshot, chosen }) {
    if (application) return chosen && metric === "load" ? ownLoadMark(chosen, this.name, snapshot) : "";
    const device = this.#device();
    if (!device) return metric === "dram" && snapshot.host?.memory_available_estimated ? "~" : "";
    if (metric === "memory") return mainMemory(device)?.basis === "clients" ? "~" : "";
    // A device without engines has one line, for its whole load.
    const basis = device.engines.find(({ engine }) => engine === part)?.basis ?? device.utilization_basis;
    return metric === "load" && basis === "clients" && device.clients_incomplete ? "≥" : "";
  }

  /**
   * @param {Device} device
   * @param {Frame} frame
   */
  #describeLoad(device, { snapshot, application, chosen }) {
    const own = chosen ? ownLoadFigure(chosen, this.name, snapshot) : undefined;
    const whole = `${application ? "whole device: " : ""}${loadFigure(device)}`;
    setText(this.#load, own?.known ? own.text : whole);
    this.#users.update(device, snapshot);
  }

  /** @returns {FloatContent} */
  #floatContent() {
    const device = this.#device();
    return {
      title: `${this.name} ${device?.model ?? ""}`,
      figure: device ? loadFigure(device) : UNKNOWN,
      stale: this.#frame?.stale ?? true,
      times: this.#frame?.history.times ?? [],
      series: this.#frame?.history.select("", this.name, "load", "awake") ?? [],
    };
  }

  async #toggleFloat() {
    if (this.floating.isOpen) await this.floating.close();
    else this.#floatRefused = !(await this.floating.open());
    this.#labelButton();
  }

  #labelButton() {
    this.#button.ariaPressed = String(this.floating.isOpen);
    setText(this.#button, this.floating.isOpen ? "Floating" : this.#floatRefused ? "Float: allow pop-ups" : "Float");
  }
}
