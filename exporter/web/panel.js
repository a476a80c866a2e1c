// The card of a device, or of the host: a heading and its charts.
"use strict";

/**
 * @typedef {object} Frame Everything that one redraw needs.
 * @property {Snapshot} snapshot
 * @property {ChartHistory} history
 * @property {string} application The key of the selected application. Empty for all.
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

/** @param {Device} device */
function loadFigure(device) {
  if (device.utilization_ratio !== undefined) {
    const atLeast = device.utilization_basis === "clients" && device.clients_incomplete;
    return (atLeast ? "≥" : "") + percent(device.utilization_ratio);
  }
  const awake = device.awake.flatMap((part) => part.ratio ?? []);
  return awake.length > 0 ? `awake ${percent(Math.max(...awake))}` : "load unknown";
}

/** @param {Device} device */
function devicePhrases(device) {
  const flops = sum(device.engines.map((engine) => engine.flops?.per_second));
  const traffic = sumOfRates(device.transferred_bytes);
  const queued = sum(Object.values(device.queue_depths));
  return [
    device.cores && `${device.cores} cores`,
    flops !== undefined && inUnit(" TFLOPS", 1e12, 1)(flops),
    ...runPhrases(device),
    ...Object.entries(device.activity_ratios ?? {}).map(([unit, ratio]) => `${unit} ${percent(ratio)}`),
    queued !== undefined && `${queued} queued`,
    traffic !== undefined && `DRAM ${inUnit(" GB/s", 1e9, 1)(traffic)}`,
    device.power_ratio !== undefined && `power ${percent(device.power_ratio)} of maximum`,
    device.firmware_running !== undefined && `firmware ${device.firmware_running ? "running" : "stopped"}`,
  ];
}

/** @param {Device} device */
function deviceAlarms(device) {
  /** @param {Record<string, boolean | number>} flags */
  const set = (flags) => Object.keys(flags).filter((name) => flags[name]);
  return [
    ...set(device.throttled).map((reason) => `Throttled: ${reason}`),
    ...set(device.unhealthy).map((reason) => `Unhealthy: ${reason}`),
    ...set(device.hardware_errors).map((type) => `${type}: ${device.hardware_errors[type]}`),
  ];
}

class Panel {
  #load = makeElement("span", "load");
  #about = makeElement("span", "about");
  #alarms = makeElement("p", "alarm");
  #details = makeElement("p", "details");
  #button = makeElement("button", "", "Float");
  /** @type {Frame | undefined} */
  #frame;

  /** @param {string} name The device's name, or empty for the host. */
  constructor(name) {
    this.name = name;
    this.charts = (name ? DEVICE_CHARTS : HOST_CHARTS).map((kind) => new Chart(kind));
    this.floating = new FloatingGraph(() => this.#floatContent());
    this.#button.hidden = !name;
    this.#button.title = "Put this graph in a small window that stays on top";
    this.#button.addEventListener("click", () => this.#toggleFloat());
    const title = makeElement("h2", "", name || "CPU and DRAM");
    this.element = makeElement(
      "section",
      "",
      makeElement("div", "heading", title, this.#load, this.#about, this.#button),
      this.#alarms,
      this.#details,
      makeElement("div", "charts", ...this.charts.map((chart) => chart.element)),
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
    const { snapshot, history, application, range } = frame;
    const device = this.#device();
    const chosen = snapshot.processes.find((process) => keyOf(process) === application);
    this.element.hidden = Boolean(device && chosen && !chosen.devices.some((use) => use.device === this.name));
    if (device) this.#describeDevice(device, chosen, snapshot);
    else this.#describeHost(snapshot.host);

    const memory = device && mainMemory(device);
    /** @type {Record<string, number | undefined>} */
    const tops = {
      memory: memory?.total_bytes,
      power: device?.power_limit_watts,
      dram: snapshot.host?.memory_total_bytes,
    };
    /** @param {Series} series */
    const mark = ({ application: own, metric, part }) => {
      const summed = device?.engines.some((engine) => engine.engine === part && engine.basis === "clients");
      if (!own && summed && device?.clients_incomplete) return "≥";
      const estimated = { memory: memory?.basis === "clients", dram: snapshot.host?.memory_available_estimated };
      return !own && Object(estimated)[metric] ? "~" : "";
    };
    for (const chart of this.charts) {
      const { metrics } = chart.kind;
      // Power, clock and temperature exist only for the whole device.
      const owner = ["load", "memory", "cpu", "dram"].includes(metrics[0]) ? application : "";
      const series = this.element.hidden ? [] : history.select(owner, this.name, ...metrics);
      chart.update(history.times, series, range, tops[metrics[0]], mark);
    }
    if (this.floating.isOpen) this.floating.draw();
    this.#button.ariaPressed = String(this.floating.isOpen);
  }

  #device() {
    return this.#frame?.snapshot.devices.find((device) => device.device === this.name);
  }

  /**
   * @param {Device} device
   * @param {Process | undefined} chosen
   * @param {Snapshot} snapshot
   */
  #describeDevice(device, chosen, snapshot) {
    const use = chosen?.devices.find((one) => one.device === this.name);
    this.#load.textContent = chosen && use ? useFigure(chosen, use, snapshot).text : loadFigure(device);
    this.#about.textContent = device.model ?? "";
    this.#alarms.textContent = deviceAlarms(device).join(" · ");
    this.#details.textContent = chosen ? "" : devicePhrases(device).filter(Boolean).join(" · ");
  }

  /** @param {Host | undefined} host */
  #describeHost(host) {
    const rate = host?.dram_transfers_per_second;
    const clock = host?.dram_frequency_hertz;
    const about = [
      host?.cpus && `${host.cpus} CPUs`,
      rate && `DRAM at ${inUnit(" MT/s", 1e6, 0)(rate)}`,
      clock && `DRAM at ${inUnit(" MHz", 1e6, 0)(clock)}`,
    ];
    this.#about.textContent = about.filter(Boolean).join(" · ");
    const thermal = ["", "moderate", "heavy", "trapping", "sleeping"][host?.thermal_pressure ?? 0];
    const alarms = [thermal && `Thermal pressure: ${thermal}`, (host?.memory_pressure_level ?? 1) > 1 && "Memory pressure"];
    this.#alarms.textContent = alarms.filter(Boolean).join(" · ");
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
    if (this.floating.isOpen) return this.floating.close();
    this.#button.textContent = (await this.floating.open()) ? "Float" : "Float: allow pop-ups";
  }
}
