// Builders for the three kinds of panel, for variables and for a dashboard.

import { Builder } from "@grafana/grafana-foundation-sdk/cog";
import * as common from "@grafana/grafana-foundation-sdk/common";
import * as grafana from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder, PromQueryFormat } from "@grafana/grafana-foundation-sdk/prometheus";
import { PanelBuilder as Stat } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as Table } from "@grafana/grafana-foundation-sdk/table";
import { PanelBuilder as Graph } from "@grafana/grafana-foundation-sdk/timeseries";
import * as units from "@grafana/grafana-foundation-sdk/units";

type Panel = Stat | Table | Graph;
// Grafana scales a custom unit that starts with "si:" by SI prefixes.
type Unit = (typeof units)[keyof typeof units] | `si:${string}`;
type Column = [title: string, unit: Unit, expression: string];

const SOURCE = { type: "prometheus", uid: "${datasource}" };
const GRID_WIDTH = 24;
const NO_DATA_TEXT = "Not reported";

const refId = (index: number) => String.fromCharCode("A".charCodeAt(0) + index);
const query = (expression: string, index: number) =>
  new DataqueryBuilder().datasource(SOURCE).refId(refId(index)).expr(expression);

/** Returns a panel with one current value. Without data it shows "Not reported" instead of 0. */
export const stat = (title: string, unit: Unit, description: string, expression: string) =>
  new Stat()
    .title(title)
    .description(description)
    .height(4)
    .unit(unit)
    .noValue(NO_DATA_TEXT)
    .colorMode(common.BigValueColorMode.None)
    .graphMode(common.BigValueGraphMode.None)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .withTarget(query(expression, 0).instant());

/** Returns a time series panel. `series` maps each legend to its expression. */
export function graph(
  title: string,
  unit: Unit,
  description: string,
  series: Record<string, string>,
) {
  const panel = new Graph()
    .title(title)
    .description(description)
    .height(8)
    .unit(unit)
    .min(0)
    .noValue(NO_DATA_TEXT)
    .fillOpacity(10)
    .showPoints(common.VisibilityMode.Never)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(
      new common.VizTooltipOptionsBuilder()
        .mode(common.TooltipDisplayMode.Multi)
        .sort(common.SortOrder.Descending),
    )
    .targets(
      Object.entries(series).map(([legend, expr], i) =>
        query(expr, i).range().legendFormat(legend),
      ),
    );
  // The maximum is soft, because a rate can exceed 1 when a driver reports time in bursts.
  return unit === units.PercentUnit ? panel.axisSoftMax(1) : panel;
}

/** Makes a graph dashed and unfilled, so that awake time is not mistaken for load. */
export const dashed = (panel: Graph) =>
  panel.fillOpacity(0).lineStyle(new common.LineStyleBuilder().fill("dash").dash([10, 10]));

const cell = (label: string) => `\${__data.fields["${label}"]:percentencode}`;
const link = (title: string, uid: string, variable: string, column: string) => ({
  title,
  url: `/d/accelstat-${uid}?\${datasource:queryparam}&\${__url_time_range}&var-${variable}=${cell(column)}`,
});
const LINKS: Record<string, object> = {
  instance: link("This node", "node", "node", "instance"),
  namespace: link("This namespace", "workloads", "namespace", "namespace"),
  pod: link("This pod", "workloads", "pod", "pod"),
};

/**
 * Returns a table with a row for each set of `labels` and a column for each query. A query without
 * a title is hidden, and only adds rows.
 */
export function table(title: string, description: string, labels: string, columns: Column[]) {
  const keys = labels.split(", ");
  // Grafana numbers the columns of values only if there are several.
  const values = columns.map((_, i) => (columns.length > 1 ? `Value #${refId(i)}` : "Value"));
  const hidden = ["Time", ...values.filter((_, i) => !columns[i][0])];
  const panel = new Table()
    .title(title)
    .description(description)
    .height(9)
    .unit(units.NoUnit)
    .noValue("-")
    .filterable(true)
    .cellOptions({ type: common.TableCellDisplayMode.Auto })
    .targets(columns.map(([, , expr], i) => query(expr, i).instant().format(PromQueryFormat.Table)))
    .withTransformation({ id: "merge", options: {} })
    .withTransformation({
      id: "organize",
      options: {
        excludeByName: Object.fromEntries(hidden.map((name) => [name, true])),
        indexByName: Object.fromEntries([...keys, ...values].map((name, i) => [name, i])),
        renameByName: Object.fromEntries(columns.map(([name], i) => [values[i], name])),
      },
    });
  for (const [name, unit] of columns) {
    if (name) panel.overrideByName(name, [{ id: "unit", value: unit }]);
  }
  for (const key of keys.filter((key) => key in LINKS)) {
    panel.overrideByName(key, [{ id: "links", value: [LINKS[key]] }]);
  }
  return panel;
}

/** Returns a variable over a label's values. "All" also matches series that lack the label. */
export function variable(name: string, label: string, series: string, multi = true) {
  const choice = new grafana.QueryVariableBuilder(name)
    .label(name[0].toUpperCase() + name.slice(1))
    .datasource(SOURCE)
    .query(`label_values(${series}, ${label})`)
    .refresh(grafana.VariableRefresh.OnTimeRangeChanged)
    .sort(grafana.VariableSort.AlphabeticalAsc)
    .multi(multi);
  if (!multi) return choice;
  return choice.includeAll(true).allValue(".*").current({ text: "All", value: "$__all" });
}

/** Returns a dashboard. `sections` maps each heading to lines of equally wide panels. */
export function dashboard(
  name: string,
  title: string,
  description: string,
  variables: Builder<grafana.VariableModel>[],
  sections: Record<string, Panel[][]>,
): grafana.Dashboard {
  const source = new grafana.DatasourceVariableBuilder("datasource");
  const board = new grafana.DashboardBuilder(`accelstat / ${title}`)
    .uid(`accelstat-${name}`)
    .description(description)
    .tags(["accelstat"])
    .time({ from: "now-1h", to: "now" })
    .refresh("30s")
    .tooltip(grafana.DashboardCursorSync.Crosshair)
    .variables([source.label("Data source").type("prometheus"), ...variables])
    .link(
      new grafana.DashboardLinkBuilder("accelstat")
        .type(grafana.DashboardLinkType.Dashboards)
        .tags(["accelstat"])
        .includeVars(true)
        .keepTime(true),
    );
  let id = 0;
  for (const [heading, lines] of Object.entries(sections)) {
    board.withRow(new grafana.RowBuilder(heading).id(++id));
    for (const line of lines) {
      for (const panel of line) {
        board.withPanel(
          panel
            .id(++id)
            .datasource(SOURCE)
            .span(GRID_WIDTH / line.length),
        );
      }
    }
  }
  return board.build();
}
