// The section on data sources, which lists what `accelstat doctor` prints, and the notes on sources that fail.
"use strict";

/** @param {Snapshot} snapshot Returns the faults that no card already gives as the cause of a missing figure. */
function sourceNotes(snapshot) {
  const onCards = new Set(snapshot.summary.cards.flatMap((card) => card.missing.map(({ cause }) => cause)));
  /** @type {Set<string>} */
  const notes = new Set();
  for (const probe of snapshot.probes.filter((one) => one.present)) {
    if (probe.lost_events) notes.add(`The ${probe.probe} probe has lost at least ${probe.lost_events} events.`);
    for (const { state, device, source, detail = "", cure } of probe.sources) {
      if ((state !== "failing" && state !== "denied") || onCards.has(detail)) continue;
      notes.add(`${device ?? probe.probe}, ${source}: ${detail}. ${cure ?? ""}`);
    }
  }
  return [...notes];
}

class Sources {
  #details = findElement("#sources details", HTMLDetailsElement);
  #hadDevices = true;

  /** @param {Snapshot} snapshot */
  update(snapshot) {
    // Without an accelerator, what was tried is the page's answer.
    const hasDevices = snapshot.devices.length > 0;
    if (hasDevices !== this.#hadDevices) this.#details.open = !hasDevices;
    this.#hadDevices = hasDevices;
    findElement("#sources", HTMLElement).classList.toggle("first", !hasDevices);

    setItems(findElement("#notes", HTMLElement), sourceNotes(snapshot).map((note) => [note]));
    if (!this.#details.open) return;
    const rows = snapshot.probes.flatMap(({ probe, sources }) =>
      sources.map(({ device, source, state, detail, cure }) => [device ?? probe, source, state, detail ?? "", cure ?? ""]),
    );
    fillTable(findElement("#sources table", HTMLTableElement), rows);
  }
}
