// Asks the server for news, and has everything drawn.
"use strict";

class Page {
  // A proxy may serve this under a prefix, with or without a final slash.
  #base = location.origin + location.pathname.replace(/\/*$/, "/");
  #past = new Past();
  /** @type {Snapshot | undefined} */
  #snapshot;
  // Ages are taken on the browser's clock alone, since the server's may differ.
  #newsAt = Date.now();
  #askedAt = -Infinity;
  #asking = false;
  #trouble = "";
  /** @type {Map<string, Panel>} */
  #panels = new Map();
  #login = new Login(() => (this.#askedAt = -Infinity));
  #application = pick("#application", HTMLSelectElement);
  #span = pick("#span", HTMLSelectElement);
  #processes = new ProcessTable(
    () => this.#draw(),
    (key) => {
      this.#application.value = this.#application.value === key ? "" : key;
      this.#draw();
    },
  );

  start() {
    pick("#metrics", HTMLAnchorElement).href = `${this.#base}metrics`;
    const redraw = () => this.#draw();
    this.#application.addEventListener("change", redraw);
    this.#span.addEventListener("change", redraw);
    pick("#memory details", HTMLDetailsElement).addEventListener("toggle", redraw);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
    document.addEventListener("visibilitychange", () => this.#tick());
    setInterval(() => this.#tick(), 250);
    this.#tick();
  }

  async #tick() {
    if (this.#login.isAsking) return;
    const floating = [...this.#panels.values()].map((panel) => panel.floating).filter((one) => one.isOpen);
    // A hidden page's timers are slowed down, but not those of a window that shows.
    if (document.hidden) floating.find((one) => one.window)?.window?.setTimeout(() => this.#tick(), 500);
    if (document.hidden && floating.length === 0 && this.#snapshot) return;
    if (this.#asking && this.#isStale()) this.#draw();
    if (this.#asking || Math.abs(Date.now() - this.#askedAt) < this.#past.intervalSeconds * 1000 - 100) return;
    [this.#asking, this.#askedAt] = [true, Date.now()];
    try {
      await this.#ask();
      this.#trouble = "";
    } catch (error) {
      this.#trouble = error instanceof RangeError ? error.message : "accelstat does not answer";
    }
    this.#asking = false;
    this.#draw();
  }

  /** @param {string} route */
  async #get(route) {
    const answer = await fetch(this.#base + route, { headers: this.#login.headers, signal: AbortSignal.timeout(8000) });
    // A proxy's own demand for a password is the browser's to meet.
    if (answer.status === 401 && answer.headers.get("WWW-Authenticate")?.startsWith("Bearer")) this.#login.ask();
    if (!answer.ok) throw new RangeError(`the server answers with status ${answer.status}`);
    return answer.json();
  }

  async #ask() {
    /** @type {Snapshot} */
    const snapshot = await this.#get("api/snapshot");
    // The server's clock has been set back.
    if (Date.parse(snapshot.time) / 1000 < this.#past.last - 1) this.#past = new Past();
    this.#past.add(await this.#get(`api/history?after=${this.#past.last}`));
    if (snapshot.time !== this.#snapshot?.time) this.#newsAt = Date.now();
    this.#snapshot = snapshot;
  }

  #isStale() {
    return this.#trouble !== "" || Date.now() - this.#newsAt > 2000 * this.#past.intervalSeconds + 3000;
  }

  #draw() {
    const stale = this.#isStale();
    const banner = pick("#stale", HTMLElement);
    const age = this.#snapshot ? `These figures are ${Math.round((Date.now() - this.#newsAt) / 1000)} s old` : "There are no figures yet";
    banner.hidden = !stale;
    banner.textContent = stale ? `${age}: ${this.#trouble || "no new sample has come"}. Still trying.` : "";
    document.body.classList.toggle("stale", stale);
    const snapshot = this.#snapshot;
    if (!snapshot) return;

    const { hostname, model, os } = snapshot.host ?? {};
    document.title = `${stale ? "Stale: " : ""}accelstat ${hostname ?? ""}`;
    pick("#host", HTMLElement).textContent = [hostname, model, os].filter(Boolean).join(" · ");
    // A link cannot carry the token.
    pick("#metrics", HTMLElement).hidden = "Authorization" in this.#login.headers;
    this.#listApplications(snapshot.processes);
    const application = this.#application.value;
    const end = this.#past.last;
    this.#drawPanels({ snapshot, past: this.#past, application, range: [end - Number(this.#span.value), end], stale });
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
    const area = pick("#panels", HTMLElement);
    area.classList.toggle("many", names.length > 5);
    for (const [name, panel] of this.#panels) {
      if (names.includes(name)) continue;
      panel.destroy();
      this.#panels.delete(name);
    }
    names.forEach((name, place) => {
      const panel = this.#panels.get(name) ?? new Panel(name);
      if (!this.#panels.has(name)) area.insertBefore(panel.element, area.children[place] ?? null);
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
    const list = pick("#notes", HTMLElement);
    if (list.textContent !== [...notes].join("")) list.replaceChildren(...[...notes].map((note) => make("li", "", note)));
  }
}

new Page().start();
