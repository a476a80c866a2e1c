// Writes the dashboards into the folder that is named, or else into the one above.

import { writeFileSync } from "node:fs";
import fleet from "./fleet";
import neuron from "./neuron";
import node from "./node";
import workloads from "./workloads";

const folder = process.argv[2] ?? "..";
for (const [name, dashboard] of Object.entries({ fleet, node, workloads, neuron })) {
  writeFileSync(`${folder}/${name}.json`, JSON.stringify(dashboard, null, 2) + "\n");
}
