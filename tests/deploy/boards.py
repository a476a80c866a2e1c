"""Reads the generated dashboards, and fills in their variables as Grafana does."""

import json
import re
import subprocess

from .fleet import CHECKOUT, WINDOW_SECONDS

FOLDER = CHECKOUT / "dashboards"
GRAFANA = CHECKOUT / "tests" / "deploy" / "grafana"
BOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
BUILT_IN = {
    "__rate_interval": f"{WINDOW_SECONDS}s",
    "__range": f"{WINDOW_SECONDS}s",
    "__interval": "1s",
    "__interval_ms": "1000",
}


def grafana_data(command, given=None):
    program = ["node", GRAFANA / "data.js", command]
    return json.loads(subprocess.check_output(program, input=json.dumps(given), text=True))


def panels(board):
    return [panel for panel in BOARDS[board]["panels"] if panel["type"] != "row"]


def variables(board):
    return [v for v in BOARDS[board]["templating"]["list"] if v["type"] == "query"]


def substitute(board, text, **choices):
    """Substitutes variables, which default to All. A variable that the dashboard lacks raises."""
    values = BUILT_IN | {v["name"]: v["allValue"] for v in variables(board) if v.get("includeAll")}
    patterns = {v["name"] for v in variables(board) if v["multi"]}
    for name, value in choices.items():
        values[name] = re.escape(value).replace("\\", "\\\\") if name in patterns else value
    return re.sub(r"\$([a-z_]+)", lambda found: values[found[1]], text)


def expression(board, title, index=0, **choices):
    (panel,) = (panel for panel in panels(board) if panel["title"] == title)
    return substitute(board, panel["targets"][index]["expr"], **choices)
