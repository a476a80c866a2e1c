// Draws the timelines of a saved report, stacked on a shared time axis.
"use strict";

/** @param {SavedReport} report */
function drawTimelines(report) {
  if (report.time) findElement("#time", HTMLElement).textContent = new Date(report.time).toLocaleString();
  const timeline = report.timeline ?? []; // A comparison has none.
  const times = timeline.map((point) => point.seconds - (report.baseline_seconds ?? 0));
  if (times.length < 2) return;
  const area = findElement("#timelines", HTMLElement);
  area.hidden = false;
  area.append(makeElement("h2", "", "Timelines"));

  /**
   * @param {Omit<ChartKind, "metrics">} kind
   * @param {[part: string, group: TimelineGroup, key: string][]} lines
   */
  const add = (kind, lines) => {
    const series = lines
      .map(([part, metric, key]) => {
        const values = timeline.map((point) => point[metric]?.[key] ?? null);
        return { application: "", device: "", metric, part, values };
      })
      .filter(({ values }) => values.some((value) => value !== null));
    const chart = new Chart({ ...kind, metrics: [], main: true, recorded: true });
    area.append(chart.element);
    const draw = () => chart.update({ times, series, range: [times[0], times[times.length - 1]] });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
    draw();
  };
  for (const { device, model } of report.devices) {
    add({ title: `${device} ${model ?? ""}`, format: percent, top: 1 }, [
      ["busy", "busy", device],
      ["the command", "own_busy", device],
      ["awake", "awake", device],
    ]);
    add({ title: `${device} memory`, format: bytes, binary: true }, [
      ["used", "memory", device],
      ["the command", "own_memory", device],
    ]);
  }
  add({ title: "CPU", format: percent, top: 1 }, [
    ["all CPUs", "host", "cpu_ratio"],
    ["the command", "host", "own_cpu_ratio"],
  ]);
  add({ title: "DRAM", format: bytes, binary: true }, [["used", "host", "dram_bytes"]]);
  add({ title: "DRAM traffic", format: inUnit(" GB/s", 1e9, 1) }, [["read and written", "host", "dram_bytes_per_second"]]);
  const baseline = report.baseline_seconds ? " The time before 0 is the baseline." : "";
  const starts = (report.phases ?? []).slice(1).map(({ name, start_seconds }) => `${name} at ${start_seconds.toFixed(2)} s`);
  if (starts.length > 0) area.append(makeElement("p", "legend", `Phases begin: ${starts.join(", ")}.`));
  area.append(makeElement("p", "legend", `Busy is the busiest engine that runs models. Captions show the peak, or the value under the pointer.${baseline}`));
}

drawTimelines(JSON.parse(findElement("#report", HTMLScriptElement).text));
