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
  #span = findElement("#span", HTMLSelectElement);
  #redrawForUser = () => {
    SteadyList.release();
    this.#draw();
  };
  #choice = new Choice(this.#redrawForUser);
  #answer = new Answer();
  #processes = new ProcessTable(this.#redrawForUser, this.#choice);
  #sources = new Sources();

  start() {
    findElement("#metrics", HTMLAnchorElement).href = `${this.#base}metrics`;
    this.#span.addEventListener("change", this.#redrawForUser);
    for (const details of document.querySelectorAll("details")) details.addEventListener("toggle", this.#redrawForUser);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", this.#redrawForUser);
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
    this.#login.askIfNeeded(response);
    if (!response.ok) {
      // accelstat gives its reason as a sentence of plain text. A proxy's page of HTML is not shown.
      const isPlain = response.headers.get("Content-Type")?.startsWith("text/plain");
      const reason = isPlain ? (await response.text()).slice(0, 200).trim() : "";
      throw new RangeError(`the server responded with status ${response.status}${reason && ` (${reason})`}`);
    }
    return response.json();
  }

  async #poll() {
    /** @type {Snapshot} */
    const snapshot = await this.#get("api/snapshot?summary");
    if (!snapshot.summary) throw new RangeError("the server now runs an earlier release, so reload this page");
    // The server's clock has been set back.
    if (Date.parse(snapshot.time) / 1000 < this.#history.last - 1) this.#history = new ChartHistory();
    this.#history.add(await this.#get(`api/history?after=${this.#history.last}`), this.#choice.key);
    if (snapshot.time !== this.#snapshot?.time) this.#updatedAt = Date.now();
    this.#snapshot = snapshot;
  }

  #isStale() {
    return this.#error !== "" || Date.now() - this.#updatedAt > 2000 * this.#history.intervalSeconds + 3000;
  }

  #draw() {
    SteadyList.keepPointedItemStill(() => {
      const stale = this.#isStale();
      this.#drawStaleBanner(stale);
      if (this.#snapshot) this.#drawSnapshot(this.#snapshot, stale);
    });
  }

  /** @param {boolean} stale */
  #drawStaleBanner(stale) {
    const banner = findElement("#stale", HTMLElement);
    const age = this.#snapshot ? `These figures are ${Math.round((Date.now() - this.#updatedAt) / 1000)} s old` : "There are no figures yet";
    banner.hidden = !stale;
    setText(banner, stale ? `${age}: ${this.#error || "no new sample has arrived"}. Still trying.` : "");
    document.body.classList.toggle("stale", stale);
  }

  /**
   * @param {Snapshot} snapshot
   * @param {boolean} stale
   */
  #drawSnapshot(snapshot, stale) {
    const { hostname, model, os } = snapshot.host ?? {};
    document.title = `${stale ? "Stale: " : ""}accelstat ${hostname ?? ""}`;
    setText(findElement("#host", HTMLElement), [hostname, model, os].filter(Boolean).join(" · "));
    findElement("main", HTMLElement).hidden = false;
    // A link cannot carry the token.
    findElement("#metrics", HTMLElement).hidden = "Authorization" in this.#login.headers;
    this.#answer.update(snapshot.summary);
    const chosen = this.#choice.update(snapshot.processes);
    const application = this.#choice.key;
    const end = this.#history.last;
    this.#drawPanels({ snapshot, history: this.#history, application, chosen, range: [end - Number(this.#span.value), end], stale });
    const shown = snapshot.processes.filter((process) => !application || process === chosen);
    this.#processes.update(shown, snapshot);
    updateModels(shown);
    this.#sources.update(snapshot);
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
}

new Page().start();
