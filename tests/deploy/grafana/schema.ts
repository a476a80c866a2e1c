// A dashboard as Grafana 10's own types describe it. `npm run schema` makes a JSON schema of this.

import * as grafana from "@grafana/schema";
import { PrometheusDataQuery } from "@grafana/schema/dist/esm/raw/composable/prometheus/dataquery/x/PrometheusDataQuery_types.gen";
import * as stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import * as table from "@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen";
import * as graph from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";

export interface Parts {
  dashboard: grafana.Dashboard;
  query: PrometheusDataQuery;
  stat: stat.Options;
  table: table.Options;
  timeseries: graph.Options;
  table_fields: grafana.TableFieldOptions;
  timeseries_fields: grafana.GraphFieldConfig;
}
