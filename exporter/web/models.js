// The section on the processes' memory and loaded models.
"use strict";

/** @param {Process[]} processes */
function updateModels(processes) {
  const models = processes.flatMap((process) => process.models.map((model) => ({ owner: fullNameOf(process), model })));
  /** @type {Map<string, number>} */
  const categories = new Map();
  for (const part of processes.flatMap((process) => process.memory_categories)) {
    const name = `${part.location === "device" ? "device" : "host"} ${inWords(part.category)}`;
    categories.set(name, (categories.get(name) ?? 0) + part.bytes);
  }
  findElement("#memory", HTMLElement).hidden = models.length + categories.size === 0;
  if (!findElement("#memory details", HTMLDetailsElement).open) return;
  const phrases = [...categories].map(([name, count]) => `${name} ${bytes(count)}`);
  setText(findElement("#categories", HTMLElement), phrases.sort().join(" · "));
  const rows = models
    .sort((a, b) => compareNames(a.owner, b.owner))
    .map(({ owner, model }) => [
      ...[model.name, owner, model.device, model.core, model.id].map((value) => String(value ?? UNKNOWN)),
      bytes(model.device_bytes),
      bytes(model.system_bytes),
    ]);
  fillTable(findElement("#models", HTMLTableElement), rows);
}
