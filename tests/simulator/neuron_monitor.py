"""Stands in for neuron-monitor: writes a simulated node's report once in each period."""

import argparse
import json
import time
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("-c", "--config-file", type=Path)
    arguments = parser.parse_args()
    config = json.loads(arguments.config_file.read_text()) if arguments.config_file else {}
    wanted = int(config.get("period", "5s").removesuffix("s"))

    last = due = time.monotonic()
    while True:
        report = json.loads(arguments.report.read_text())
        now = time.monotonic()
        period, last = now - last, now
        groups = list(report["system_data"].values())
        for app in report["neuron_runtime_data"]:
            groups += app["report"].values()
            results = app["report"]["execution_stats"]["execution_summary"]
            results["completed"] = round(results["completed"] * period)
        for group in groups:
            group |= {"period": period, "error": ""}
        print(json.dumps(report, separators=(",", ":")), flush=True)
        due += wanted
        time.sleep(max(due - time.monotonic(), 0))


if __name__ == "__main__":
    main()
