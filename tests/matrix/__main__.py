"""Replays the scenarios whose names match a shell pattern, such as '155h/npu0/user/*'."""

import argparse
import sys
from fnmatch import fnmatch
from pathlib import Path

from . import alerts, verdicts
from .scenarios import all_scenarios
from .session import Driver, play_all


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tests.matrix", description=__doc__)
    parser.add_argument("pattern", help="MACHINE/DEVICE/root|user/WORKLOAD")
    parser.add_argument("--driver", type=Path, default=Path("build/matrix_driver"))
    parser.add_argument("--alert", action="store_true", help="check the alert, not the report")
    arguments = parser.parse_args()
    scenarios = [one for one in all_scenarios() if fnmatch(one.name, arguments.pattern)]
    if not scenarios:
        parser.error(f"no scenario matches {arguments.pattern}")

    if arguments.alert:
        results = [
            (one.scenario, f"minute {one.minute}" if one.minute else "silent", one.faults)
            for one in play_all(alerts.judge_all, arguments.driver, scenarios)
        ]
    else:
        results = [
            (one.scenario, one.answer if scenarios[1:] else f"\n{one.text}", one.faults)
            for one in play_all(verdicts.judge_all, arguments.driver, scenarios)
        ]
    if len(results) == 1:
        scenario = results[0][0]
        if arguments.alert:
            with Driver(arguments.driver) as driver:
                print(driver.watch(scenario, "serve", alerts.interval_for(scenario))["scrape"][-1])
        print(f"{scenario}\nThe true busy time is {scenario.busy_seconds():.3f} s.\n")
    for scenario, outcome, faults in sorted(results, key=lambda result: result[0].name):
        print(f"{scenario.name}: {outcome}", *(f" WRONG: {fault}" for fault in faults))
    return int(any(faults for *_, faults in results))


if __name__ == "__main__":
    sys.exit(main())
