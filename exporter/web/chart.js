// One chart. Its caption shows the latest values, or the values under the pointer.
"use strict";

/**
 * @typedef {object} ChartKind
 * @property {string} title
 * @property {string[]} metrics
 * @property {(value: number | null | undefined) => string} format
 * @property {boolean} [main]
 * @property {boolean} [binary] The y axis is scaled in powers of two.
 * @property {number} [top]
 * @property {boolean} [recorded] Times are seconds from the start, and the caption shows peaks.
 */

/**
 * @typedef {object} ChartData
 * @property {number[]} times
 * @property {Series[]} series
 * @property {[number, number]} range The time range, which all charts share.
 * @property {number} [top]
 * @property {string} [scope] Follows the title, and says whose values these are.
 * @property {(series: Series) => string} [mark] Returns the prefix of a value, such as ≥.
 */

const TIME_OF_DAY = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** @param {number} index */
function seriesColour(index) {
  const colours = themeValue("--series").split(" ");
  return colours[index % colours.length];
}

class Chart {
  /** @type {import("uplot") | undefined} */
  #plot;
  #shape = "";
  /** @type {ChartData} */
  #data = { times: [], series: [], range: [0, 1] };
  #pointedTime = makeElement("time");
  #area = makeElement("div", "plot", this.#pointedTime);
  #caption = makeElement("figcaption");
  #observer = new ResizeObserver(() => this.#plot?.setSize(this.#size()));

  /** @param {ChartKind} kind */
  constructor(kind) {
    this.kind = kind;
    this.element = makeElement("figure", kind.main ? "main" : "", this.#caption, this.#area);
    this.#observer.observe(this.#area);
  }

  destroy() {
    this.#observer.disconnect();
    this.#plot?.destroy();
  }

  /** @param {ChartData} data */
  update(data) {
    const { times, series } = data;
    this.element.hidden = series.length === 0;
    if (this.element.hidden) return;
    this.#data = data;
    const shape = JSON.stringify([series.map((one) => one.part), themeValue("--series")]);
    if (!this.#plot || shape !== this.#shape) {
      this.#plot?.destroy();
      this.#plot = new uPlot(this.#options(), [[], ...series.map(() => [])], this.#area);
      this.#shape = shape;
    }
    this.#plot.setData([times, ...series.map((one) => one.values)]);
    this.#writeCaption();
  }

  #size() {
    return { width: Math.max(this.#area.clientWidth, 100), height: 120 };
  }

  /** @param {number} time */
  #formatTime(time) {
    return this.kind.recorded ? `${+time.toFixed(3)} s` : TIME_OF_DAY.format(time * 1000);
  }

  #writeCaption() {
    const { times, scope, mark } = this.#data;
    const index = this.#plot?.cursor.idx ?? -1;
    const values = this.#data.series.map((series, number) => {
      const swatch = makeElement("i");
      swatch.style.background = seriesColour(number);
      const peak = this.kind.recorded && index < 0;
      const value = peak ? Math.max(...series.values.map((one) => one ?? 0)) : series.values.at(index);
      const figure = makeElement("b", "", (value == null || !mark ? "" : mark(series)) + this.kind.format(value));
      return makeElement("span", "", ...(series.part ? [swatch, `${inWords(series.part)} `] : []), figure);
    });
    this.#caption.replaceChildren(makeElement("span", "", this.kind.title, scope ? ` ${scope}` : ""), ...values);
    setText(this.#pointedTime, index in times ? this.#formatTime(times[index]) : "");
  }

  /** @param {number} highest */
  #topFor(highest) {
    if (this.kind.top) return this.kind.top;
    if (this.#data.top) return Math.max(this.#data.top, highest);
    if (!(highest > 0)) return this.kind.binary ? 2 ** 20 : 1;
    if (this.kind.binary) return 2 ** Math.ceil(Math.log2(highest));
    const step = 10 ** Math.floor(Math.log10(highest));
    return Math.ceil((highest * 1.05) / step) * step;
  }

  /** @returns {import("uplot").Options} */
  #options() {
    const axis = {
      stroke: themeValue("--faint"),
      font: "11px system-ui, sans-serif",
      grid: { stroke: themeValue("--line"), width: 1 },
      ticks: { show: false },
    };
    const lines = this.#data.series.map((series, number) => ({
      stroke: seriesColour(number),
      fill: number === 0 ? `${seriesColour(0)}26` : undefined,
      dash: series.metric === "awake" ? [5, 4] : undefined,
      width: 1.5,
      points: { show: false },
    }));
    return {
      ...this.#size(),
      padding: [8, this.kind.main ? 26 : 4, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, sync: { key: "time" } },
      hooks: { setCursor: [() => this.#writeCaption()] },
      scales: {
        x: { time: !this.kind.recorded, range: () => this.#data.range },
        y: { range: (_plot, _low, high) => [0, this.#topFor(high)] },
      },
      axes: [
        {
          ...axis,
          size: 24,
          space: 80,
          // A narrow chart has no room for a time at its edge.
          values: (_, at) => at.map((time) => (this.kind.main ? this.#formatTime(time) : "")),
        },
        {
          ...axis,
          size: this.kind.top && !this.kind.recorded ? 44 : 66,
          splits: (_plot, _axis, _low, high) => [0, high / 2, high],
          values: (_, at) => at.map((value) => (value === 0 ? "0" : this.kind.format(value))),
        },
      ],
      series: [{}, ...lines],
    };
  }
}
