// The points that the server has given so far.
"use strict";

class Past {
  static KEPT_SECONDS = 330;

  intervalSeconds = 1;
  /** @type {number[]} */
  times = [];
  /** @type {Series[]} Each is as long as the times. */
  series = [];

  get last() {
    return this.times.at(-1) ?? 0;
  }

  /** @param {HistoryAnswer} answer The points after the last. A series that it lacks has ended. */
  add(answer) {
    /** @param {Series} series */
    const identity = (series) => JSON.stringify({ ...series, values: 0 });
    const known = new Map(this.series.map((series) => [identity(series), series.values]));
    this.intervalSeconds = answer.interval_seconds;
    // A line is not drawn across time in which nothing was sampled.
    /** @type {number[]} Of each point, in the answer, or -1 for such a gap. */
    const places = [];
    const before = this.times.length;
    answer.times.forEach((time, place) => {
      if (this.last && time - this.last > answer.longest_gap_seconds + 2 * this.intervalSeconds) {
        this.times.push(this.last + this.intervalSeconds);
        places.push(-1);
      }
      this.times.push(time);
      places.push(place);
    });
    const first = Math.max(this.times.findIndex((time) => time >= this.last - Past.KEPT_SECONDS), 0);
    this.times = this.times.slice(first);
    this.series = answer.series.map((series) => {
      const old = known.get(identity(series)) ?? Array(before).fill(null);
      const added = places.map((place) => series.values[place] ?? null);
      return { ...series, values: old.concat(added).slice(first) };
    });
  }

  /**
   * Those that models run on come first, and cores are in the order of their numbers.
   * @param {string} application
   * @param {string} device
   * @param {...string} metrics
   */
  of(application, device, ...metrics) {
    /** @param {Series} series */
    const rank = (series) =>
      series.metric === "awake" ? 9 : -["render", "compute", "total"].indexOf(series.part);
    return this.series
      .filter((s) => s.application === application && s.device === device && metrics.includes(s.metric))
      .sort((a, b) => rank(a) - rank(b) || a.part.localeCompare(b.part, "en", { numeric: true }));
  }
}
