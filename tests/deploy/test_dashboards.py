"""Tests that the dashboard files are current, valid for Grafana 10, and free of overlaps."""

import itertools
import json
import re
import subprocess

import jsonschema
import pytest

from .boards import BOARDS, FOLDER, GRAFANA, grafana_data, panels, variables

each_board = pytest.mark.parametrize("board", BOARDS)


def npm(folder, *arguments):
    return subprocess.check_output(["npm", "--prefix", folder, "run", "--silent", *arguments])


@pytest.fixture(scope="module")
def errors():
    """Returns a function that lists the schema errors in a part that grafana/schema.ts names."""
    validator = jsonschema.Draft7Validator(json.loads(npm(GRAFANA, "schema")) | {"required": []})
    return lambda part, value: [e.message[-200:] for e in validator.iter_errors({part: value})]


@pytest.fixture(scope="module")
def units():
    return grafana_data("units")


def test_the_generated_files_are_up_to_date(tmp_path):
    npm(FOLDER / "src", "generate", "--", tmp_path)
    fresh, kept = ({p.name: p.read_text() for p in f.glob("*.json")} for f in (tmp_path, FOLDER))
    assert (
        fresh.keys() == kept.keys() == {"fleet.json", "node.json", "workloads.json", "neuron.json"}
    )
    assert [name for name in fresh if fresh[name] != kept[name]] == [], "npm run generate"


@each_board
def test_the_dashboard_passes_grafanas_schema(board, errors):
    assert errors("dashboard", BOARDS[board]) == []
    for panel in panels(board):
        assert errors(panel["type"], panel["options"]) == []
        if fields := panel["fieldConfig"]["defaults"].get("custom"):
            assert errors(f"{panel['type']}_fields", fields) == []
        for query in panel["targets"]:
            assert errors("query", query) == []


def test_the_schema_rejects_mistakes(errors):
    panel = panels("fleet")[0]
    assert errors("dashboard", BOARDS["fleet"] | {"panels": [panel | {"gridpos": {}}]})
    assert errors("stat", panel["options"] | {"colorMode": "colourful"})
    assert errors("piechart", {})


@each_board
def test_each_panel_has_a_description_and_a_unit(board, units):
    for panel in panels(board):
        assert panel["description"].endswith("."), panel["title"]
        config = panel["fieldConfig"]
        settings = [setting for o in config["overrides"] for setting in o["properties"]]
        for unit in [
            config["defaults"]["unit"],
            *(s["value"] for s in settings if s["id"] == "unit"),
        ]:
            assert unit in units or unit.startswith("si:"), panel["title"]


@each_board
def test_panels_fill_the_grid_and_do_not_overlap(board):
    everything = BOARDS[board]["panels"]
    assert len({panel["id"] for panel in everything}) == len(everything)
    cells = [
        cell
        for at in (panel["gridPos"] for panel in everything)
        for cell in itertools.product(
            range(at["y"], at["y"] + at["h"]), range(at["x"], at["x"] + at["w"])
        )
    ]
    assert sorted(cells) == list(itertools.product(range(len(cells) // 24), range(24)))


@each_board
def test_every_query_uses_the_dashboards_variables(board):
    source = {"type": "prometheus", "uid": "${datasource}"}
    assert BOARDS[board]["templating"]["list"][0]["name"] == "datasource"
    assert {"node", "device"} <= {variable["name"] for variable in variables(board)}
    queries = [query for panel in panels(board) for query in panel["targets"]]
    assert all(part["datasource"] == source for part in panels(board) + variables(board) + queries)
    for text in (query["expr"] for query in queries):
        assert '"$node"' in text and "job" not in text
        windows = set(re.findall(r"\[(.*?)\]", text))
        assert windows <= {"$__rate_interval", "$__range", "$__range:$__interval"}


@each_board
def test_awake_time_is_labelled_and_never_looks_like_a_load(board):
    for panel in panels(board):
        for query in panel["targets"]:
            if "accel_awake" not in query["expr"]:
                continue
            if panel["type"] == "table":
                names = panel["transformations"][-1]["options"]["renameByName"]
                assert names[f"Value #{query['refId']}"] == "Awake"
            else:
                assert panel["title"].startswith("Awake") and len(panel["targets"]) == 1
                assert panel["fieldConfig"]["defaults"]["custom"]["lineStyle"]["fill"] == "dash"


def test_links_lead_to_a_dashboard_and_one_of_its_variables():
    assert all(
        board["links"][0]["tags"] == board["tags"] == ["accelstat"] for board in BOARDS.values()
    )
    known = {(BOARDS[b]["uid"], variable["name"]) for b in BOARDS for variable in variables(b)}
    links = set(re.findall(r'"/d/([\w-]+)\?[^"]*var-(\w+)=', json.dumps(BOARDS)))
    assert links and links <= known
