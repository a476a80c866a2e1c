"""What a release has offered keeps working. Lines are added to tests/released/, and never go."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

from ..simulator.machines import MACHINES
from .programs import Metrics

RELEASED = Path(__file__).parents[1] / "released"
DOCS = Path(__file__).parents[2] / "docs"

# Their keys are the names of sensors, reasons and the like.
MAPS = "temperatures_celsius fans_rpm throttled unhealthy hardware_errors cpu_frequency_hertz"
MAPS += " fan_ratios activity_ratios"


def released(name):
    return set((RELEASED / f"{name}.txt").read_text().splitlines())


def offered_flags(accelstat):
    for command in re.findall(r"^  (\w+) +[A-Z]", accelstat.output("--help"), re.M):
        for flag in re.findall(r"^  (--\w+)", accelstat.output(command, "--help"), re.M):
            yield f"{command} {flag}"


def offered_metrics():
    """A unit test holds this table to the catalog, of which no one machine shows all."""
    rows = re.findall(
        r"^\| `(accel_\w+)` \| (\w+) \| (.*?) \|", (DOCS / "metrics.md").read_text(), re.M
    )
    for name, kind, labels in rows:
        yield f"{name} {kind}"
        yield from (f"{name} label {label}" for label in labels.split(", ") if label)


def fields_of(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from fields_of(item, path + "[]")
    elif isinstance(value, dict) and path.rpartition(".")[2] not in MAPS.split():
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from fields_of(item, f"{path}.{key}")


def offered_fields(accelstat, root):
    """Those of the JSON, and the labels of processes, on a machine of each platform."""
    for name in ("155h", "arc-node", "inf2", "mac", "genio-720"):
        with ExitStack() as stack:
            machine = stack.enter_context(MACHINES[name](root / name).running())
            flags = ["--rootfs", root / name, "--pid_label"]
            text = accelstat.output("--format=json", *flags, variables=machine.variables)
        yield from fields_of(json.loads(text))
        metrics = Metrics(accelstat.output("--format=prometheus", "--replay=-", input=text))
        for sample in metrics.find("accel_process_attached"):
            yield from (f"label {label}" for label in sample.labels)


def test_commands_and_flags(accelstat):
    offered = set(offered_flags(accelstat))
    assert released("flags") - offered == set(), "these have gone"
    assert offered - released("flags") == set(), "add these to tests/released/flags.txt"


def test_metrics_and_labels():
    offered = set(offered_metrics())
    assert released("metrics") - offered == set(), "these have gone"
    assert offered - released("metrics") == set(), "add these to tests/released/metrics.txt"


def test_csv_columns(accelstat):
    header = ",".join(sorted(released("columns")))
    text = accelstat.output(f"--fields={header}", "--interval=100ms")
    assert text.splitlines()[0] == header


def test_json_fields(accelstat, root):
    assert released("fields") - set(offered_fields(accelstat, root)) == set()


def test_routes(accelstat):
    server = accelstat.serve()
    assert {route: server.get(route).code for route in released("routes")} == dict.fromkeys(
        released("routes"), 200
    )
    assert json.loads(server.get("/api/history").body).keys() >= {
        "interval_seconds",
        "times",
        "series",
    }
