// Runs Grafana's own code on the JSON of standard input, and prints JSON.
//   units:  prints the names of the units that Grafana knows.
//   tables: takes [{panel, results}], with Prometheus's rows for each query, and prints each table's
//           rows as Grafana would format them.

// The library expects a browser.
globalThis.window = globalThis;
globalThis.localStorage = { getItem: () => null };
globalThis.navigator ??= { languages: ["en"] };
const grafana = require("@grafana/data");

grafana.standardTransformersRegistry.setInit(() =>
  Object.values(grafana.standardTransformers)
    .filter((one, i, all) => all.findIndex((other) => other.id === one.id) === i)
    .map((transformation) => ({ id: transformation.id, name: transformation.id, transformation })),
);

// Mirrors transformDFToTable of Grafana's Prometheus data source, which has no package for version 10.
function frame(rows, refId, several) {
  const labels = [...new Set(rows.flatMap((row) => Object.keys(row.metric)))].sort();
  const column = (name, type, value) => ({ name, type, config: {}, values: rows.map(value) });
  const fields = [
    column("Time", "time", (row) => row.value[0] * 1000),
    ...labels.map((label) => column(label, "string", (row) => row.metric[label] ?? "")),
    column(several ? `Value #${refId}` : "Value", "number", (row) => Number(row.value[1])),
  ];
  return { refId, fields, length: rows.length };
}

async function table({ panel, results }) {
  const frames = results.map((rows, i) => frame(rows, panel.targets[i].refId, results.length > 1));
  const [shown] = await grafana.transformDataFrame(panel.transformations, frames).toPromise();
  const { defaults, overrides } = panel.fieldConfig;
  const columns = shown.fields.map((field) => {
    const name = grafana.getFieldDisplayName(field, shown);
    const properties = overrides.find(({ matcher }) => matcher.options === name)?.properties ?? [];
    const own = Object.fromEntries(properties.map(({ id, value }) => [id, value]));
    const config = { ...defaults, ...own };
    const display = grafana.getDisplayProcessor({
      field: { ...field, config },
      theme: grafana.createTheme(),
    });
    return [name, field.values.map((value) => grafana.formattedValueToString(display(value)))];
  });
  return Array.from({ length: shown.length }, (_, i) =>
    Object.fromEntries(columns.map(([name, texts]) => [name, texts[i]])),
  );
}

const commands = {
  units: async () => Object.keys(grafana.getValueFormatterIndex()),
  tables: () => Promise.all(JSON.parse(require("node:fs").readFileSync(0, "utf8")).map(table)),
};
commands[process.argv[2]]().then((result) => console.log(JSON.stringify(result)));
