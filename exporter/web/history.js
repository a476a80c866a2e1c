// The history points received from the server so far.
"use strict";

class ChartHistory {
  static KEPT_SECONDS = 330;

  intervalSeconds = 1;
  /** @type {number[]} */
  times = [];
  /** @type {Series[]} Each series has one value per entry of `times`. */
  series = [];

  get last() {
    return this.times.at(-1) ?? 0;
  }

  /** @param {HistoryResponse} response The new points. A series missing from the response has ended. */
  add(response) {
    /** @param {Series} series */
    const identity = (series) => JSON.stringify({ ...series, values: 0 });
    const known = new Map(this.series.map((series) => [identity(series), series.values]));
    this.intervalSeconds = response.interval_seconds;
    // Insert a null point in a sampling gap, so that no line is drawn across the gap.
    /** @type {number[]} Each new point's index in the response, or -1 for a gap. */
    const indexes = [];
    const before = this.times.length;
    response.times.forEach((time, index) => {
      if (this.last && time - this.last > response.longest_gap_seconds + 2 * this.intervalSeconds) {
        this.times.push(this.last + this.intervalSeconds);
        indexes.push(-1);
      }
      this.times.push(time);
      indexes.push(index);
    });
    const first = Math.max(this.times.findIndex((time) => time >= this.last - ChartHistory.KEPT_SECONDS), 0);
    this.times = this.times.slice(first);
    this.series = response.series.map((series) => {
      const old = known.get(identity(series)) ?? Array(before).fill(null);
      const added = indexes.map((index) => series.values[index] ?? null);
      return { ...series, values: old.concat(added).slice(first) };
    });
  }

  /**
   * Returns the matching series: engines that run models first, and cores in numeric order.
   * @param {string} application
   * @param {string} device
   * @param {...string} metrics
   */
  select(application, device, ...metrics) {
    /** @param {Series} series */
    const rank = (series) =>
      series.metric === "awake" ? 9 : -["render", "compute", "total"].indexOf(series.part);
    return this.series
      .filter((s) => s.application === application && s.device === device && metrics.includes(s.metric))
      .sort((a, b) => rank(a) - rank(b) || a.part.localeCompare(b.part, "en", { numeric: true }));
  }
}
