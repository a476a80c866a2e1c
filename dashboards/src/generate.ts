// Writes the dashboards into the given folder, or by default into the parent folder.

import { writeFileSync } from "node:fs";
import fleet from "./fleet";
import neuron from "./neuron";
import node from "./node";
import workloads from "./workloads";

// The SDK writes for the newest Grafana, and sets keys that version 10 lacks. Later versions
// migrate an older dashboard when they load it.
const GRAFANA_10_SCHEMA = 38;
const NEWER_KEYS = ["allowCustomValue", "auto", "auto_count", "auto_min", "percentChangeColorMode"];

function forGrafana10(key: string, value: unknown): unknown {
  if (key === "schemaVersion") return GRAFANA_10_SCHEMA;
  // The placement "inControlsMenu" would hide the links between the dashboards in a menu.
  return NEWER_KEYS.includes(key) || value === "inControlsMenu" ? undefined : value;
}

const folder = process.argv[2] ?? "..";
for (const [name, dashboard] of Object.entries({ fleet, node, workloads, neuron })) {
  writeFileSync(`${folder}/${name}.json`, JSON.stringify(dashboard, forGrafana10, 2) + "\n");
}
