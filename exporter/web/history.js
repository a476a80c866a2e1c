// The history points received from the server so far.
"use strict";

/** @param {Series} series */
function identityOf({ application, device, metric, part }) {
  return JSON.stringify([application, device, metric, part]);
}

class ChartHistory {
  static KEPT_SECONDS = 330;
  // A server that has just restarted needs a few samples before it has a process's series again.
  static KEPT_RESPONSES = 10;

  intervalSeconds = 1;
  /** @type {number[]} */
  times = [];
  /** @type {Map<string, Series & { missed: number }>} Each series has one value per entry of `times`. */
  #series = new Map();
  #serverStarted = 0;

  get last() {
    return this.times.at(-1) ?? 0;
  }

  /**
   * A series that the response lacks keeps its past if it is the machine's or the chosen process's.
   * @param {HistoryResponse} response The new points.
   * @param {string} chosen The chosen process's key.
   */
  add(response, chosen) {
    this.intervalSeconds = response.interval_seconds;
    if (response.times.length === 0) return;
    const before = this.times.length;
    const indexes = this.#appendTimes(response);
    const first = this.times.findIndex((time) => time >= this.last - ChartHistory.KEPT_SECONDS);
    this.times = this.times.slice(first);

    const received = new Map(response.series.map((series) => [identityOf(series), series]));
    for (const [identity, series] of received) {
      if (!this.#series.has(identity)) this.#series.set(identity, { ...series, values: Array(before).fill(null), missed: 0 });
    }
    for (const [identity, series] of this.#series) {
      const values = received.get(identity)?.values;
      series.missed = values ? 0 : series.missed + 1;
      series.values = series.values.concat(indexes.map((index) => values?.[index] ?? null)).slice(first);
      const wanted = series.missed < ChartHistory.KEPT_RESPONSES || ["", chosen].includes(series.application);
      if (!wanted || series.values.every((value) => value === null)) this.#series.delete(identity);
    }
  }

  /**
   * Inserts a point without values where sampling paused, so that no line is drawn across the gap.
   * @param {HistoryResponse} response
   * @returns {number[]} Each new point's index in the response, or -1 for a gap.
   */
  #appendTimes({ started, times, longest_gap_seconds: longestGap }) {
    const restarted = started !== this.#serverStarted;
    this.#serverStarted = started;
    return times.flatMap((time, index) => {
      const paused = time - this.last > longestGap + 2 * this.intervalSeconds || (restarted && index === 0);
      const hasGap = paused && this.times.length > 0;
      this.times.push(...(hasGap ? [(this.last + time) / 2] : []), time);
      return hasGap ? [-1, index] : [index];
    });
  }

  /**
   * Returns the matching series: engines that run models first, and cores in numeric order.
   * @param {string} application
   * @param {string} device
   * @param {...string} metrics
   * @returns {Series[]}
   */
  select(application, device, ...metrics) {
    /** @param {Series} series */
    const rank = (series) =>
      series.metric === "awake" ? 9 : -MAIN_PARTS.indexOf(series.part);
    return [...this.#series.values()]
      .filter((s) => s.application === application && s.device === device && metrics.includes(s.metric))
      .sort((a, b) => rank(a) - rank(b) || compareNames(a.part, b.part));
  }
}
