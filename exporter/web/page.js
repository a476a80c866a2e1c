// Polls the server and redraws the page.
"use strict";

class Page {
  // A proxy may serve the page under a path prefix, with or without a trailing slash.
  #base = location.origin + location.pathname.replace(/\/*$/, "/");
  #history = new ChartHistory();
  /** @type {Snapshot | undefined} */
  #snapshot;
  // Ages use only the browser's clock, because the server's clock may differ.
  #updatedAt = Date.now();
  #polledAt = -Infinity;
  #polling = false;
  #error = "";
  /** @type {Map<string, Panel>} */
  #panels = new Map();
  #login = new Login(() => (this.#polledAt = -Infinity));
  #application = findElement("#application", HTMLSelectElement);
  #span = findElement("#span", HTMLSelectElement);
  #processes = new ProcessTable(
    () => this.#draw(),
    (key) => {
      this.#application.value = this.#application.value === key ? "" : key;
      this.#draw();
    },
  );

  start() {
    findElement("#metrics", HTMLAnchorElement).href = `${this.#base}metrics`;
    const redraw = () => this.#draw();
    this.#application.addEventListener("change", redraw);
    this.#span.addEventListener("change", redraw);
    findElement("#memory details", HTMLDetailsElement).addEventListener("toggle", redraw);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    document.addEventListener("visibilitychange", () => this.#tick());
    setInterval(() => this.#tick(), 250);
    this.#tick();
  }

  async #tick() {
    if (this.#login.isAsking) return;
    const floating = [...this.#panels.values()].map((panel) => panel.floating).filter((one) => one.isOpen);
    // Browsers throttle a hidden page's timers, but not those of a visible floating window.
    if (document.hidden) floating.find((one) => one.window)?.window?.setTimeout(() => this.#tick(), 500);
    if (document.hidden && floating.length === 0 && this.#snapshot) return;
    if (this.#polling && this.#isStale()) this.#draw();
    if (this.#polling || Math.abs(Date.now() - this.#polledAt) < this.#history.intervalSeconds * 1000 - 100) return;
    [this.#polling, this.#polledAt] = [true, Date.now()];
    try {
      await this.#poll();
      this.#error = "";
    } catch (error) {
      this.#error = error instanceof RangeError ? error.message : "accelstat is not responding";
    }
    this.#polling = false;
    this.#draw();
  }

  /** @param {string} route */
  async #get(route) {
    const response = await fetch(this.#base + route, { headers: this.#login.headers, signal: AbortSignal.timeout(8000) });
    // The browser itself handles a proxy's password prompt.
    if (response.status === 401 && response.headers.get("WWW-Authenticate")?.startsWith("Bearer")) this.#login.ask();
    if (!response.ok) throw new RangeError(`the server responded with status ${response.status}`);
    return response.json();
  }

  async #poll() {
    /** @type {Snapshot} */
    const snapshot = await this.#get("api/snapshot");
    // The server's clock has been set back.
    if (Date.parse(snapshot.time) / 1000 < this.#history.last - 1) this.#history = new ChartHistory();
    this.#history.add(await this.#get(`api/history?after=${this.#history.last}`));
    if (snapshot.time !== this.#snapshot?.time) this.#updatedAt = Date.now();
    this.#snapshot = snapshot;
  }

  #isStale() {
    return this.#error !== "" || Date.now() - this.#updatedAt > 2000 * this.#history.intervalSeconds + 3000;
  }

  #draw() {
    const stale = this.#isStale();
    const banner = findElement("#stale", HTMLElement);
    const age = this.#snapshot ? `These figures are ${Math.round((Date.now() - this.#updatedAt) / 1000)} s old` : "There are no figures yet";
    banner.hidden = !stale;
    banner.textContent = stale ? `${age}: ${this.#error || "no new sample has arrived"}. Still trying.` : "";
    document.body.classList.toggle("stale", stale);
    const snapshot = this.#snapshot;
    if (!snapshot) return;

    const { hostname, model, os } = snapshot.host ?? {};
    document.title = `${stale ? "Stale: " : ""}accelstat ${hostname ?? ""}`;
    findElement("#host", HTMLElement).textContent = [hostname, model, os].filter(Boolean).join(" · ");
    // A link cannot carry the token.
    findElement("#metrics", HTMLElement).hidden = "Authorization" in this.#login.headers;
    this.#listApplications(snapshot.processes);
    const application = this.#application.value;
    const end = this.#history.last;
    this.#drawPanels({ snapshot, history: this.#history, application, range: [end - Number(this.#span.value), end], stale });
    const chosen = snapshot.processes.filter((process) => !application || keyOf(process) === application);
    this.#processes.update(chosen, snapshot);
    updateModels(chosen);
    this.#writeNotes(snapshot);
  }

  /** @param {Process[]} processes */
  #listApplications(processes) {
    const { options, value } = this.#application;
    const keys = ["", ...processes.map(keyOf)];
    if (String([...options].map((option) => option.value)) === String(keys)) return;
    const names = processes.map((p) => [nameOf(p), p.tag ?? p.pod ?? p.pid].filter(Boolean).join(" · "));
    this.#application.replaceChildren(...["all applications", ...names].map((name, i) => new Option(name, keys[i])));
    this.#application.value = keys.includes(value) ? value : "";
  }

  /** @param {Frame} frame */
  #drawPanels(frame) {
    const names = [...frame.snapshot.devices.map((device) => device.device), ""];
    const area = findElement("#panels", HTMLElement);
    area.classList.toggle("many", names.length > 5);
    for (const [name, panel] of this.#panels) {
      if (names.includes(name)) continue;
      panel.destroy();
      this.#panels.delete(name);
    }
    names.forEach((name, index) => {
      const panel = this.#panels.get(name) ?? new Panel(name);
      if (!this.#panels.has(name)) area.insertBefore(panel.element, area.children[index] ?? null);
      this.#panels.set(name, panel);
      panel.update(frame);
    });
  }

  /** @param {Snapshot} snapshot */
  #writeNotes(snapshot) {
    const notes = new Set(snapshot.devices.length > 0 ? [] : ["No accelerator found. To see what was tried: accelstat doctor"]);
    for (const probe of snapshot.probes.filter((one) => one.present)) {
      if (probe.lost_events) notes.add(`The ${probe.probe} probe has lost at least ${probe.lost_events} events.`);
      for (const { state, device, source, detail, cure } of probe.sources) {
        if (state !== "failing" && state !== "denied") continue;
        notes.add(`${device ?? probe.probe}, ${source}: ${detail}. ${cure ?? ""}`);
      }
    }
    const list = findElement("#notes", HTMLElement);
    if (list.textContent !== [...notes].join("")) list.replaceChildren(...[...notes].map((note) => makeElement("li", "", note)));
  }
}

new Page().start();
