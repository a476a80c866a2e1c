// The table of processes, which sorts, filters, and chooses the process that is clicked.
"use strict";

/**
 * @param {Process} process
 * @param {Snapshot} snapshot
 * @param {ReturnType<typeof rankHolders>} holders Those of all devices, the busiest first.
 * @returns {[text: string, order: string | number][]}
 */
function processCells(process, snapshot, holders) {
  const holder = holders.find((one) => one.process === process);
  // A process that holds no device shows the state of the first one that it has closed.
  const [firstUse] = process.devices;
  const load = holder ?? { text: firstUse ? ownLoadFigure(process, firstUse.device, snapshot).text : UNKNOWN, rank: -1 };
  const held = sum(
    process.devices.flatMap((use) => {
      const device = snapshot.devices.find((one) => one.device === use.device);
      const location = device && mainMemory(device)?.location;
      return use.memory.filter((region) => region.location === location).map((region) => region.bytes);
    }),
  );
  const pod = process.pod ? `${process.namespace}/${process.pod}` : (process.container ?? "");
  const devices = process.devices.map((use) => use.device).join(", ") || (process.busy_unknown ? "unknown" : "none");
  const members = findMembers(process, snapshot);
  const details = [
    process.tag && `tag ${process.tag}`,
    members.length > 0 && `the whole app, with ${members.map(nameOf).join(", ")}`,
    ...runPhrases(process),
  ];
  return [
    [nameOf(process), nameOf(process)],
    [devices, devices],
    [load.text, load.rank],
    [bytes(held), held ?? -1],
    [percent(process.cpu_ratio), process.cpu_ratio ?? -1],
    [pod, pod],
    [String(process.pid ?? UNKNOWN), process.pid ?? -1],
    [process.user ?? "", process.user ?? ""],
    [details.filter(Boolean).join(" · "), 0],
  ];
}

class ProcessTable {
  static COLUMNS = [
    ["Process", ""],
    ["Device", ""],
    ["Load", "number"],
    ["Memory", "number"],
    ["CPU", "number"],
    ["Pod", ""],
    ["PID", "number"],
    ["User", ""],
    ["", ""],
  ];

  #table = findElement("#processes", HTMLTableElement);
  #filter = findElement("#filter", HTMLInputElement);
  #sorted = 2;
  #descending = true;
  #rows;

  /**
   * @param {() => void} redraw
   * @param {Choice} choice
   */
  constructor(redraw, choice) {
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
    this.#rows = new SteadyList(this.#table.tBodies[0], (key) => {
      const row = makeElement("tr");
      row.addEventListener("click", () => choice.choose(choice.key === key ? "" : key));
      return row;
    });
  }

  /**
   * @param {Process[]} processes
   * @param {Snapshot} snapshot
   */
  update(processes, snapshot) {
    const wanted = this.#filter.value.trim();
    const holders = snapshot.devices.flatMap((device) => rankHolders(device, snapshot)).sort((a, b) => b.rank - a.rank);
    const rows = processes
      .map((process) => ({ key: keyOf(process), cells: processCells(process, snapshot, holders) }))
      .filter(({ cells }) => cells.some(([text]) => text.toLowerCase().includes(wanted.toLowerCase())))
      .sort((first, second) => {
        const [a, b] = [first, second].map(({ cells }) => cells[this.#sorted][1]);
        const order = typeof a === "number" && typeof b === "number" ? a - b : compareNames(String(a), String(b));
        return this.#descending ? -order : order;
      });
    [...this.#table.rows[0].cells].forEach((cell, column) => {
      cell.ariaSort = column !== this.#sorted ? null : this.#descending ? "descending" : "ascending";
    });
    this.#rows.update(rows.map(({ key }) => key)).forEach((row, index) => {
      fillRow(this.#table, row, rows[index].cells.map(([text]) => text));
    });
    this.#table.hidden = this.#table.tBodies[0].rows.length === 0;
    const why = processes.length > 0 ? `No process matches “${wanted}”.` : "There is no process to show.";
    setText(findElement("#no-processes", HTMLElement), this.#table.hidden ? why : "");
  }
}
